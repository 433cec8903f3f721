"""`telegram`: serves the paired Telegram chat until it is stopped."""

from importlib.util import find_spec
from pathlib import Path

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.redaction.redactor import loaded_redactor
from forge_tui.cli.long_running import print_status, run_until_signal
from forge_tui.commands.spec import CommandReport


def telegram(folder: Path, pair: bool) -> CommandReport:
    if not find_spec("telegram"):
        raise ForgeError(
            "Telegram needs the `telegram` extra.", "In the clone, run: pipx install --force '.[telegram]'"
        )
    from forge_tui.telegram.bot import serve  # These import the extra.
    from forge_tui.telegram.bot_api import BotApi

    repo = find_repo(folder)
    api = BotApi(lambda text: print_status(text, "warn"), loaded_redactor(repo.root))

    async def listen() -> None:
        try:
            await serve(repo, api, lambda text: print_status(text, "plain"), pair=pair)
        finally:
            await api.close()

    run_until_signal(listen())
    return CommandReport(paragraph("Stopped listening. Any live run goes on."))
