"""`context` beside Aider's repository map: python -m tests.benchmarks.bench_context REPOSITORY [AIDER]

It works on copies of the repository's HEAD, one of them ten times the size. Every command runs with an empty home and,
through bubblewrap, without a network.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

REQUEST = "Saving a model with a changed primary key overwrites the parent row instead of creating a new one"
FORGE = [Path(sys.executable).with_name("forge-tui"), "context", "--brief", REQUEST]
MODEL = "gpt-4o"
AIDER_OPTIONS = (
    f"--show-repo-map --model {MODEL} --map-tokens 1024 --yes-always --no-gitignore --no-check-update --no-analytics "
    "--no-show-release-notes --no-show-model-warnings"
).split()


def copy(source, root, times):
    """Each copy of a text file ends differently, so that no two copies share a blob."""
    archive = root.with_suffix(".tar")  # Not in memory: a child's peak starts at its parent's size.
    subprocess.run(["git", "-C", source, "archive", "-o", archive, "HEAD"], check=True)
    for number in range(times):
        folder = root / f"copy{number}" if times > 1 else root
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
        for file in folder.rglob("*") if number else ():
            if file.is_file() and not file.is_symlink():
                with file.open("ab") as text:
                    text.write(b"\n" * number)
    git = ["git", "-C", root, "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    for step in ("init -q", "add -Af", "commit -qm Copy", "repack -adq --window=0"):
        subprocess.run(git + step.split(), check=True)
    return root


def measure(command, root, home):
    """Seconds on the clock, seconds of CPU and peak megabytes."""
    variables = {"PATH": os.environ["PATH"], "HOME": home, "OPENAI_API_KEY": "dummy"}
    variables["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        confined = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", *command]
        child = subprocess.Popen(
            confined, cwd=root, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _, status, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read().decode(errors="replace")
    if status or len(text) < 2000:
        sys.exit(f"{command[0]} gave no map:\n{text}")
    return seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def report(name, command, root, home):
    first = measure(command, root, home)
    warm = [median(column) for column in zip(*(measure(command, root, home) for _ in range(5)), strict=True)]
    for state, (clock, cpu, megabytes) in (("first", first), ("warm", warm)):
        print(f"{name:24} {state:5} {clock:6.2f} s, CPU {cpu:6.2f} s, {megabytes:4.0f} MB", flush=True)


def main(scratch, source, aider=None):
    root = copy(source, scratch / "once", 1)
    report("forge-tui", FORGE, root, scratch)
    if aider:
        # With this cached, Aider neither asks the network about the model nor loads a library to find out.
        cached = scratch / ".aider/caches/model_prices_and_context_window.json"
        cached.parent.mkdir(parents=True)
        cached.write_text(json.dumps({MODEL: {"max_input_tokens": 128000, "litellm_provider": "openai"}}))
        report("Aider", [aider, *AIDER_OPTIONS], root, scratch)
    report("forge-tui, ten times", FORGE, copy(source, scratch / "tenfold", 10), scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
