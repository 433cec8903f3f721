"""`export`: writes a run as Markdown, as one HTML file or as a trace."""

from pathlib import Path

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.redaction.redactor import loaded_redactor
from forge_tui.commands.handlers.history.export.html import as_html
from forge_tui.commands.handlers.history.export.markdown import as_markdown
from forge_tui.commands.handlers.history.export.trace import as_trace
from forge_tui.commands.spec import CommandReport
from forge_tui.history.index import read_redacted_run
from forge_tui.journal.store import RunStore

FORMATS = {"md": as_markdown, "html": as_html, "trace": as_trace}
_BY_SUFFIX = {".html": "html", ".htm": "html", ".json": "trace"}


def export(folder: Path, run: str | None, format: str | None = None, output: str | None = None) -> CommandReport:
    repo = find_repo(folder)
    store = RunStore(repo)
    run_id = store.find(run)
    write = FORMATS[format or _BY_SUFFIX.get(Path(output or "").suffix.lower(), "md")]
    document = write(read_redacted_run(store, run_id, loaded_redactor(repo.root)))
    if not output or output == "-":
        return CommandReport(paragraph(document))
    file = Path.home() / output[2:] if output.startswith("~/") else folder / output
    try:
        with file.open("x", encoding="utf-8") as written:
            written.write(document)
    except OSError as error:
        raise ForgeError(f"{file} cannot be written: {error.strerror}.", "Name a new file with --output.") from error
    return CommandReport(paragraph(f"Wrote run {run_id} to {file}"))
