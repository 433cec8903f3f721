"""`forge-tui telegram`."""

from importlib.util import find_spec
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.lines import paragraph
from forge_tui.base.redaction import learnt_redactor
from forge_tui.cli.batch import say, until_stopped
from forge_tui.commands.spec import Report


def telegram(folder: Path, pair: bool) -> Report:
    if not find_spec("telegram"):
        raise ForgeError("Telegram needs the `telegram` extra.", "Install it with: pip install 'forge-tui[telegram]'")
    from forge_tui.phone.bot import serve  # These import the extra.
    from forge_tui.phone.wire import Wire

    repo = find_repo(folder)
    wire = Wire(lambda text: say(text, "warn"), learnt_redactor(repo.root))

    async def listen() -> None:
        try:
            await serve(repo, wire, lambda text: say(text, "plain"), pair=pair)
        finally:
            await wire.close()

    until_stopped(listen())
    return Report(paragraph("Stopped listening. Any live run goes on."))
