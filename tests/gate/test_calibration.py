"""Tests that lack something of the user's: what is found, what is offered, and what the verdict then is."""

import socket

import pytest
from msgspec.structs import replace

from forge_tui.gate.calibration import Calibrator, OfferReply, OutsideOffer, needs
from forge_tui.gate.calibration.conditions import SkipConditions
from forge_tui.gate.calibration.offer import Offer
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.trees import Trees
from forge_tui.journal.evidence import CheckResult
from forge_tui.prefs.schema import Prefs, SandboxPrefs
from forge_tui.sandbox.backend import Sandbox, find_sandbox
from forge_tui.sandbox.grants import Resource, ResourceKind, ResourceList
from tests.support.gates import CALC, DOUBLE, FIXED, GateHarness, standing, suite

pytestmark = [
    pytest.mark.skipif(not find_sandbox().nsenter, reason="only bubblewrap closes local ports"),
    pytest.mark.usefixtures("sandboxed"),
]
TEST = "tests/test_app.py::test_it"


class User:
    def __init__(self, reply):
        self.reply, self.asked = reply, []

    async def __call__(self, offer):
        self.asked.append(offer.question)
        return self.reply


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.fixture
def app(repo, monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "shell9secret7")
    monkeypatch.setenv("OPENAI_API_KEY", "provider9secret7")
    repo.commit({".gitignore": ".env*\ndata/\n", "app.py": "import os\nKEY = os.getenv('SECRET_KEY')\n"})
    (repo.root / "data").mkdir()
    for name in (".env", ".env.production", "data/rates.csv", "data/bundle.js"):
        (repo.root / name).write_text("MAIL_HOST=example\nDEBUG=1\n")
    return repo


def calibrator_for(repo, user=None, sandbox=None):
    calibrator = Calibrator(repo.handle, Prefs(), sandbox or find_sandbox(), user)
    calibrator.sample = repo
    return calibrator


def run_with(error, status="failed", refused=()):
    outcome = "passed" if status == "skipped" else "failed"
    return CheckResult(standing(), outcome, tests={TEST: status}, errors={TEST: error}, refused_ports=list(refused))


def rerun_as(result):
    async def run(*, confined, only=()):
        assert confined
        return result

    return run


def conditions_of(repo):
    return SkipConditions(Trees(repo.handle, repo.root.parent / "objects.git"), repo.git("rev-parse", "HEAD"))


async def not_run(calibrator, result):
    return (await calibrator.calibrate(result, rerun_as(result), conditions_of(calibrator.sample))).not_run


async def test_one_yes_gives_a_chain_of_needs_and_a_break_behind_them_is_caught(repo, port, monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "shell9secret7")
    settings = "import os\nKEY = os.environ['SECRET_KEY']\nPORT = int(open('.env').read().split('=')[1])\n"
    body = f"import settings, socket; socket.create_connection(('localhost', settings.PORT)).close(); {DOUBLE}"
    files = {".gitignore": ".env\n", "calc.py": FIXED, "settings.py": settings}
    files["tests/test_calc.py"] = suite(test_one=body, test_two=body)
    user = User(OfferReply.ALL)
    trial = GateHarness(repo, CALC | files, [standing()], calibrator=calibrator_for(repo, user))
    (repo.root / ".env").write_text(f"DB_PORT={port}\n")

    report = await trial.judge({"calc.py": FIXED.replace("a * 2", "a * 3")})

    assert user.asked == [f"2 tests need `SECRET_KEY`, and probably localhost:{port} and `.env`. Give them to checks?"]
    assert (report.verification, len(report.checks[0].new_failures)) == ("failed", 2)


async def test_after_a_grant_during_the_gate_the_same_tree_needs_no_further_run(repo, monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "shell9secret7")
    checks = [standing("true", "lint"), standing()]
    files = CALC | {"tests/test_calc.py": suite("import os", test_key="os.environ['SECRET_KEY']")}
    trial = GateHarness(repo, files, checks, calibrator=calibrator_for(repo, User(OfferReply.ALL)))

    first, runs = await trial.judge({"calc.py": FIXED}), trial.runs.total()
    await trial.judge({"calc.py": FIXED})

    assert (first.verification, trial.runs.total()) == ("verified", runs)


async def test_with_nobody_there_old_and_new_tests_of_a_server_are_not_run(repo, port):
    connect = f"import socket; socket.socket().connect(('127.0.0.1', {port - 1} + 1))"
    trial = GateHarness(repo, CALC | {"tests/test_old.py": suite("", test_old=connect)}, [standing()])

    report = await trial.judge({"calc.py": FIXED, "tests/test_new.py": suite("", test_new=connect)})

    verdict = report.checks[0]
    assert (report.verification, verdict.new_failures, verdict.inherited) == ("partially_verified", [], [])
    assert list(verdict.not_run.values()) == [f"localhost:{port}"] * 2


@pytest.mark.parametrize(
    ("error", "lack"),
    [
        ("connect ECONNREFUSED 127.0.0.1:{port}", "localhost:{port}"),
        ('server at "localhost" (::1), port {port} failed', "localhost:{port}"),
        ("1 validation error for Settings\nsecret_key\n  Field required", "`SECRET_KEY`"),
        ("KeyError: 'MAIL_HOST'", "`.env`"),
        ("ENOENT: no such file or directory, open './data/rates.csv'", "`data/rates.csv`"),
        ("Cannot find module 'data/bundle.js'", None),
        ("DEBUG app.py:{port} 1 != 2", None),
    ],
)
async def test_an_error_counts_if_it_names_something_that_is_withheld(app, port, error, lack):
    found = await not_run(calibrator_for(app), run_with(error.format(port=port)))
    assert found.get(TEST) == (lack and lack.format(port=port))


async def test_a_socket_is_found_by_its_path_in_the_error_or_in_the_test(app, home, monkeypatch):
    monkeypatch.chdir(home)  # A socket's path has to be short.
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(".s.db")
        found = await not_run(calibrator_for(app), run_with(f'No server on "{home}/.s.db".'))
        app.commit({"tests/test_app.py": f"ADDRESS = '{home}/.s.db'\n"})
        unnamed = await not_run(calibrator_for(app), run_with("[Errno 2] No such file or directory"))
    assert found == unnamed == {TEST: f"`{home}/.s.db`"}


async def test_a_server_that_is_down_for_the_user_too_explains_nothing_unless_it_is_granted(app):
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        down = holder.getsockname()[1]
        result = run_with("Connection refused", refused=[down])
        granted = find_sandbox(Prefs(sandbox=SandboxPrefs(ports=[down])))
        assert await not_run(calibrator_for(app), result) == {}
        assert "nothing listens" in (await not_run(calibrator_for(app, None, granted), result))[TEST]


async def test_a_skip_is_the_project_s_own_unless_something_withheld_decides_it(app, port):
    calibrator, skip = calibrator_for(app), run_with("not here", "skipped")
    assert await not_run(calibrator, skip) == {}
    assert await not_run(calibrator, run_with("not here", "skipped", [port])) == {TEST: f"localhost:{port}"}
    app.commit({"conftest.py": "def key():\n    if not os.getenv('SECRET_KEY'):\n        pytest.skip('not here')\n"})
    assert await not_run(calibrator, skip) == {TEST: "`SECRET_KEY`"}


async def test_one_yes_settles_the_skips_and_omissions_that_name_no_cause(repo, home):
    (home / "licence").touch()
    look = f"import os\nHERE = os.path.exists({str(home)!r} + '/licence')\nFAR = os.path.exists('/absent')"
    tests = suite(
        look,
        test_hidden="if not HERE: self.skipTest('not here')",
        test_far="if not FAR: self.skipTest('not there')",
        test_own="self.skipTest('later')",
    )
    tests += "\nif HERE:\n    class More(unittest.TestCase):\n        def test_left_out(self): pass\n"
    trial, user = GateHarness(repo, CALC | {"tests/test_app.py": tests}, [standing()]), User(OfferReply.ALL)

    async def tests_not_run(asked):
        trial.calibrator = calibrator_for(repo, asked)
        trial.restart()
        [baseline] = await trial.gate.baseline()
        return sorted(test.rpartition("::")[2] for test in baseline.not_run)

    assert await tests_not_run(None) == ["test_far", "test_hidden", "test_left_out"]
    assert await tests_not_run(user) == await tests_not_run(user) == ["test_hidden", "test_left_out"]
    assert (len(user.asked), trial.runs["calibration"]) == (1, 1)
    added = suite("from tests.test_app import HERE", test_new="if not HERE: self.skipTest('not here')")
    report = await trial.judge({"calc.py": FIXED, "tests/test_new.py": added})
    assert report.doubts == ["3 tests did not run: the sandbox withholds something that is there outside it."]


async def test_ignored_data_that_lets_a_skipped_test_run_outside_is_offered(repo):
    skips = "if not glob.glob('*/*.m' + 'o'): self.skipTest('not built')"
    files = {".gitignore": "*.mo\n", "locale/de.po": "", "tests/test_app.py": suite("import glob", test_it=skips)}
    user = User(OfferReply.ALL)
    trial = GateHarness(repo, CALC | files, [standing()], calibrator=calibrator_for(repo, user))
    repo.write({"locale/de.mo": "1"})

    [baseline] = await trial.gate.baseline()

    assert (baseline.result.tests["tests/test_app.py::Cases::test_it"], baseline.not_run) == ("passed", {})
    assert "may need `locale/de.mo`" in user.asked[1]


async def test_the_person_s_word_settles_a_skip_and_a_planned_check_never_leaves_the_sandbox(app):
    user, skip = User(OfferReply.SAME), run_with("no network", "skipped")
    planned = replace(skip, check=replace(skip.check, origin="plan"))
    assert (list(await not_run(calibrator_for(app, user), planned)), user.asked) == ([TEST], [])
    assert await not_run(calibrator_for(app, user), skip) == await not_run(calibrator_for(app), skip) == {}


async def test_the_run_outside_gets_no_folder_in_which_the_change_has_run(repo):
    check = standing("ls .ruff_cache/left && exit 1; mkdir -p .ruff_cache && touch .ruff_cache/left", "lint")
    trial = GateHarness(repo, CALC, [check])
    await trial.runner.run(check, trial.tree({"calc.py": FIXED}), trial.base, RunPurpose.GATE)

    start = trial.runner.trees.code_of(trial.base)
    outside = await trial.runner.run(check, start, trial.base, RunPurpose.CALIBRATION, confined=False)

    assert outside.outcome == "passed"


def test_a_want_of_a_terminal_does_not_excuse_the_rest_of_a_condition(repo):
    test = "@skipIf(not TTY or not DATA, 'no means')\ndef test_it(): pass\n"
    repo.commit({"tests/test_app.py": f"TTY = sys.stdin.isatty()\nDATA = os.path.exists('/data')\n{test}"})
    assert conditions_of(repo).of_skip(TEST, "no means").looks_around


def test_an_answer_about_some_skips_is_not_replayed_for_others():
    assert OutsideOffer("pytest", ["a"], "tree").key != OutsideOffer("npm test", ["b"], "tree").key


HELPERS = {
    "tests/conftest.py": "def db():\n  try:\n    docker.from_env()\n  except Exception:\n    skip('no engine')\n",
    "app/net.py": "import sys\nWIN = sys.platform == 'win32'\ndef online():\n    return urlopen(URL)\n",
}


@pytest.mark.parametrize(
    ("name", "text", "reason", "looks_around"),
    [
        ("test_a.py", "from app.net import WIN\n@skipif(not WIN)\ndef test_it():\n    open('a')\n", "", False),
        ("test_a.py", "from app.net import online\n@skipif(not online())\ndef test_it(): pass\n", "", True),
        ("test_a.py", "def test_it(db): pass\n", "Skipped: no engine", True),
        ("test_a.py", "def test_it():\n  try:\n    import a\n  except ImportError:\n    skip('no a')\n", "", False),
        ("test_a.py", "def ok(): subprocess.call(['stty'])\n@skipif(not ok())\ndef test_it(): pass\n", "", False),
        ("a.test.js", "const up = existsSync(p);\nit.skipIf(!up)('test_it', () => {});\n", "", True),
        ("a.test.js", "it.skip('test_it', () => { fetch(url); });\n", "", False),
        ("a_test.go", "func test_it(t *T) {\n\tif _, err := dial(); err != nil {\n\t\tt.Skip()\n\t}\n}\n", "", True),
        ("a_test.go", "func test_it(t *T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tos.Open(a)\n}\n", "", False),
        ("a_spec.rb", "it 'test_it' do\n  skip unless File.exist?(path)\nend\n", "", True),
    ],
)
def test_only_a_skip_that_looks_at_its_surroundings_is_in_question(repo, name, text, reason, looks_around):
    repo.commit(HELPERS | {f"tests/{name}": text})
    assert conditions_of(repo).of_skip(f"tests/{name}::test_it", reason).looks_around == looks_around


async def test_a_file_that_is_left_out_for_want_of_a_variable_is_not_run(app):
    leaves_out = "if not os.getenv('SECRET_KEY'):\n    collect_ignore = ['test_db.py']\n"
    app.commit({"tests/conftest.py": leaves_out, "tests/test_db.py": "def test_db(): pass\n"})
    green = CheckResult(standing(), "passed", tests={TEST: "passed"})
    assert await not_run(calibrator_for(app), green) == {"tests/test_db.py::test_db": "`SECRET_KEY`"}


async def test_what_is_needed_comes_with_the_port_that_it_names(app, port):
    (app.root / ".env").write_text(f"DB_URL=db://localhost:{port}/app\n")
    await not_run(calibrator_for(app, User(OfferReply.NEEDED)), run_with("KeyError: 'DB_URL'"))
    assert {granted.name for granted in ResourceList(app.root).read()} == {".env", str(port)}


async def test_a_provider_s_key_is_never_offered(app):
    user = User(OfferReply.ALL)
    found = await not_run(calibrator_for(app, user), run_with("needs OPENAI_API_KEY", "skipped"))
    assert (found, user.asked) == ({TEST: "`OPENAI_API_KEY`"}, [])


@pytest.mark.parametrize(("reply", "questions"), [(OfferReply.NOT_NOW, 2), (OfferReply.NEVER, 1)])
async def test_a_no_grants_nothing_and_lasts_as_long_as_it_says(app, reply, questions):
    user = User(reply)
    first_task, second_task = calibrator_for(app, user, Sandbox()), calibrator_for(app, user, Sandbox())
    for calibrator in (first_task, first_task, second_task):
        assert await not_run(calibrator, run_with("KeyError: 'SECRET_KEY'")) == {TEST: "`SECRET_KEY`"}
    assert (len(user.asked), first_task.fingerprint()) == (questions, "")


async def test_what_is_only_suspected_is_taken_back_unless_it_helps(app):
    user, failure = User(OfferReply.ALL), run_with("401 != 200")
    calibrator = calibrator_for(app, user)
    for _ in range(2):
        assert await not_run(calibrator, failure) == {}
    assert user.asked == ["1 test does not pass before any change, and may need `SECRET_KEY`. Give it to checks?"]
    assert not ResourceList(app.root).read()

    app.commit({"mail.py": "import dotenv\n"})
    helped = await calibrator.calibrate(failure, rerun_as(CheckResult(standing(), "passed")), conditions_of(app))
    assert helped.granted and "except `.env`" in calibrator.withheld()


async def test_an_ignored_folder_of_data_is_offered_if_the_code_names_it(repo):
    settings = "STATIC, UPLOADS, BUNDLE = ROOT / 'static', 'var/uploads/', 'dist'\n"
    repo.commit({".gitignore": "static/*\n!.keep\nuploads/\ndist/\nnotes/\n", "static/.keep": ""})
    repo.commit({"settings.py": settings, "var/about.txt": ""})
    repo.write(dict.fromkeys(["static/a.json", "static/admin/b.css", "var/uploads/c", "dist/d.js", "notes/e"], "1"))
    user = User(OfferReply.NOT_NOW)
    await not_run(calibrator_for(repo, user), run_with("ValueError: Missing manifest entry"))
    assert "may need `static` and `var/uploads`." in user.asked[0]


@pytest.mark.parametrize(("address", "is_offered"), [("redis://localhost/0", True), ("redis://cache:7000", False)])
async def test_a_driver_s_usual_port_is_offered_unless_another_is_named(app, port, monkeypatch, address, is_offered):
    monkeypatch.setattr(needs, "_DEFAULTS", {port: (("redis",), "")})
    app.commit({"cache.py": f"import redis\nURL = '{address}'\n"})
    user = User(OfferReply.NEEDED)
    await not_run(calibrator_for(app, user), run_with("KeyError: 'SECRET_KEY'"))
    assert (f"probably localhost:{port}" in user.asked[0]) == is_offered
    assert [granted.name for granted in ResourceList(app.root).read()] == ["SECRET_KEY"]


def test_a_migration_is_mentioned_only_if_a_server_is_granted(repo):
    granted = calibrator_for(repo, None, find_sandbox(Prefs(sandbox=SandboxPrefs(ports=[5432]))))
    [note] = granted.migration_notes(["app.py", "db/migrate/002_drop.rb"])
    assert "db/migrate/002_drop.rb" in note and "localhost:5432" in note
    assert granted.migration_notes(["app.py"]) == calibrator_for(repo).migration_notes(["db/migrate/1.rb"]) == []


def test_an_offer_counts_the_failures_that_name_no_cause():
    url, other = (frozenset({Resource(ResourceKind.VARIABLE, name)}) for name in ("URL", "OTHER"))

    assert Offer("pytest", 1, url, other, 11).finding == "1 test needs `URL`. 11 others fail, and may need `OTHER`."
