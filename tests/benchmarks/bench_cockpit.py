"""The installed cockpit in a pseudo-terminal: opening large things against small ones, key echo, and memory.

python -m tests.benchmarks.bench_cockpit
"""

from statistics import median, quantiles

from forge_tui.history.index import run_summaries
from forge_tui.journal import events as ev
from forge_tui.journal.store import RunStore
from tests.benchmarks.stage import Screen, clean_home
from tests.support.event_stories import EPOCH, Story
from tests.support.repos import SampleRepo

ROUNDS = 5
LETTERS = "αβγδεζηθικλμνξοπρστυφχψωабвгдежзиклмнопр"
OUTPUT = "    total = sum(item.price * item.count for item in basket.items)\n" * 30
CTRL_R = "\x12"


def make_repo(folder, runs=3, calls=20, lines=40):
    repo = SampleRepo(folder)
    repo.commit({"README.md": "# Sample\n"})
    for number in range(1, runs):
        story = Story(repo, f"Request {number}", number=number, start=EPOCH - 600 * (runs - number))
        story.task("T-1", "Do it").say("T-1", "Done.").gate("T-1").ship("T-1").save(ev.RunCompleted())
    story = Story(repo, "Newest", number=runs).task("T-1", "Do it")
    for number in range(calls):
        story.call("T-1", f"Reading part **{number}** next.", "read_file", f"src/{number}.py", "30 lines", OUTPUT)
    story.write("T-1", "LASTWORDS", "new.py", "FIRSTLINE\n" + "".join(f"value_{n} = {n}\n" for n in range(lines)))
    story.save(ev.RunCompleted())
    run_summaries(RunStore(repo.handle))
    return repo


def browse(screen):
    took = screen.time(CTRL_R, "Newest")
    screen.time("/", "Search requests")
    return took


def show(awaited):
    def open_it(screen):
        screen.time("/show ", "show")
        screen.wait(0.2)
        return screen.time("\r", awaited)

    return open_it


def measure(label, repo, open_it, read_through=None):
    opening, echoes, peaks = [], [], []
    for _ in range(ROUNDS):
        screen = Screen(repo)
        screen.time("", "Found here")
        screen.wait(2)
        opening.append(open_it(screen))
        echoes += [screen.wait(0.05) or screen.time(letter, letter) for letter in LETTERS]
        if read_through:
            screen.time("\x0c", read_through)  # The timeline knows its length once all has been read.
        peaks.append(screen.close())
    echo = f"{median(echoes):5.1f} {quantiles(echoes, n=20)[-1]:5.1f}"
    print(f"{label:<26}{min(opening):9.0f}{median(opening):7.0f}   {echo}   {max(peaks):7.0f}", flush=True)


def main():
    with clean_home() as folder:
        small = make_repo(folder / "small")
        print(f"{'':<26}open best median  echo p50 p95  peak MB")
        measure("idle", small, lambda _: 0)
        measure("browser, 3 runs", small, browse)
        measure("browser, 2,000 runs", make_repo(folder / "many", runs=2000), browse)
        measure("journal, 70 events", small, show("LASTWORDS"))
        measure("journal, 100,000 events", make_repo(folder / "long", calls=33_333), show("LASTWORDS"), "of 66,")
        measure("diff, 40 lines", small, show("FIRSTLINE"))
        measure("diff, 50,000 lines", make_repo(folder / "wide", lines=50_000), show("FIRSTLINE"))


if __name__ == "__main__":
    main()
