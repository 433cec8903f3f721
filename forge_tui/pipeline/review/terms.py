"""The settings of contracts/review.md, as a type."""

from typing import Annotated

from msgspec import Meta, Struct


class ReviewTerms(Struct, forbid_unknown_fields=True):
    diff_characters: Annotated[int, Meta(gt=0)]
    debate_from_lines: Annotated[int, Meta(ge=0)]
    noted_at_most: Annotated[int, Meta(ge=0)]
