"""Putting the line tracer where every Python process of a check finds it."""

from pathlib import Path

from forge_tui.ecosystems.ecosystem import WatchedLines


def tracer_files(root: Path, watched: WatchedLines) -> dict[str, str]:
    """Returns a `sitecustomize` that starts the tracer, or nothing if no Python is watched."""
    files = {path: list(lines) for path, lines in watched.lines.items() if path.endswith(".py")}
    if not files:
        return {}
    source = Path(__file__).with_name("tracer.py").read_text("utf-8")
    # Under a name in angle brackets, the project's own coverage leaves the tracer out.
    starter = (
        f"tracer = {{'__name__': 'forge_tui_tracer'}}\nexec(compile({source!a}, '<forge-tui>', 'exec'), tracer)\n"
        f"tracer['start'](__file__, {str(root.resolve())!a}, {files!a}, {list(watched.test_files)!a})\n"
    )
    return {"tracer/sitecustomize.py": starter}
