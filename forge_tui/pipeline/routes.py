"""Routes: how much process a request gets."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from forge_tui.base.errors import ForgeError
from forge_tui.prefs.contracts import Contracts

DEFAULT_ROUTE = "small"
Stage = Literal["execute", "gate", "ship"]


class Route(Struct, forbid_unknown_fields=True):
    stages: list[Stage]
    repairs: Annotated[int, Meta(ge=0)]
    regates: Annotated[int, Meta(ge=0)]

    def __post_init__(self) -> None:
        if self.stages[:1] != ["execute"] or self.stages[-2:] != ["gate", "ship"]:
            raise ValueError("`stages` must start with execute, and end with gate and ship")


def load_route(contracts: Contracts, name: str | None) -> Route:
    name, known = (name or DEFAULT_ROUTE).lower(), contracts.names("routes")
    if name not in known:
        raise ForgeError(f"There is no route named `{name}`.", f"Use one of: {', '.join(known)}.")
    return contracts.load(f"routes/{name}", Route).terms
