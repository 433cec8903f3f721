"""How far `status --json` agrees with folders of known answers: python -m tests.benchmarks.bench_corpus FOLDER"""

import json
import os
import sys
import tempfile
from pathlib import Path
from shutil import copyfile, copytree

from forge_tui.commands.handlers.planning.status import status
from tests.support.gsd_corpus import compare


def main(corpus):
    total = wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_CACHE_HOME=scratch)
        for answers in sorted(corpus.glob("*/expected.json")):
            copy = copytree(answers.parent, Path(scratch, answers.parent.name), copy_function=copyfile)
            facts, differences = compare(json.loads(answers.read_text()), status(copy).data)
            total, wrong = total + facts, wrong + len(differences)
            print(f"{copy.name:20} {facts - len(differences):5} of {facts}")
            for place, expected, found in differences:
                print(f"  {'/'.join(place)}: expected {expected!r}, found {found!r}")
    if not total:
        sys.exit(f"No folder in {corpus} has an expected.json.")
    print(f"{total - wrong} of {total} facts agree: {1 - wrong / total:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else sys.exit(__doc__))
