"""The files of one milestone, slice or task, opened. One that cannot be read counts as empty, and is reported."""

from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.gsd.markdown.frontmatter import FrontmatterFields, MarkdownDocument, parse
from forge_tui.gsd.markdown.reading import bare_title, heading_title
from forge_tui.gsd.tree.folder_index import FolderIndex
from forge_tui.gsd.tree.model import FileProblem

_TITLED = ("ROADMAP", "PLAN", "BRIEF", "CONTEXT", "CONTEXT-DRAFT", "SUMMARY")
_EMPTY = MarkdownDocument(FrontmatterFields(), "")


def read_or_empty(root: Path, path: str, problems: list[FileProblem]) -> str:
    """Returns a file's text, or "" if it is absent or cannot be read. The latter adds a problem."""
    file, text = root / path, ""
    try:
        if file.is_file():
            text = read_document(file)
        elif file.exists():  # Opening a pipe would wait for ever.
            problems.append(FileProblem(path, 1, "this is not an ordinary file."))
    except OSError as error:
        problems.append(FileProblem(path, 1, f"this file cannot be read: {error.strerror}."))
    except ForgeError as error:
        line, _, message = str(error).removeprefix(str(file)).partition(" ")
        problems.append(FileProblem(path, int(line.strip(":") or 1), message if line else f"this file {message}"))
    if (nul := text.find("\0")) >= 0:
        problems.append(FileProblem(path, text.count("\n", 0, nul) + 1, "this line holds NUL bytes."))
    return text


class NodeFiles:
    """The files of one node, each named by its kind, such as `PLAN`."""

    def __init__(self, root: Path, shelf: FolderIndex) -> None:
        self.problems = list(shelf.problems)
        self._paths = {kind: shelf.files[kind] for kind in _TITLED if kind in shelf.files}
        self._texts = {kind: read_or_empty(root, path, self.problems) for kind, path in self._paths.items()}
        self._parsed = {kind: parse(text) for kind, text in self._texts.items()}
        for kind, document in self._parsed.items():
            if document.damage:
                self.complain(kind, document.damage.line, f"{document.damage.message}.")

    def __contains__(self, kind: str) -> bool:
        return kind in self._paths

    def complain(self, kind: str, line: int, message: str) -> None:
        self.problems.append(FileProblem(self._paths[kind], line, message))

    def text(self, kind: str) -> str:
        return self._texts.get(kind, "")

    def values(self, kind: str, key: str) -> list[str]:
        return self._parsed.get(kind, _EMPTY).fields.texts(key)

    def word(self, kind: str, key: str) -> str:
        """Returns a value such as a status: `In Progress` and `in-progress` both give `in_progress`."""
        return self._parsed.get(kind, _EMPTY).fields.text(key).lower().replace("-", "_").replace(" ", "_")

    def title(self, name: str) -> str:
        """Returns the title from the first file whose heading, or else whose frontmatter, says more than the ID."""
        titles = (
            heading_title(document.body, name) or bare_title(document.fields.text("title"), name)
            for document in self._parsed.values()
        )
        return next(filter(None, titles), "")
