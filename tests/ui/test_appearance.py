import re
from pathlib import Path

import pytest

from forge_tui.base.folders import config_folder
from forge_tui.journal import events as ev
from forge_tui.prefs.load import load_prefs
from forge_tui.ui.appearance.files import read_appearance
from forge_tui.ui.appearance.themes import read_theme, theme_files
from forge_tui.ui.help import key_reference
from forge_tui.ui.keys import KEYS
from tests.support import snapshot_scenes
from tests.support.cockpit import cockpit

ROOT = Path(__file__).parents[2]


def save(name, text):
    path = config_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, newline="")


def backgrounds(ui):
    return {segment.style.bgcolor.name for strip in ui.strips for segment in strip if segment.style.bgcolor}


def contrast(*colours):
    def luminance(colour):
        parts = (part / 255 for part in bytes.fromhex(colour[1:]))
        linear = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
        return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def test_every_theme_can_be_read_on_its_own_page():
    inks = ("foreground", "muted", "primary", "accent", "success", "warning", "error", "violet", "teal")
    assert len(theme_files()) >= 5
    for name in theme_files():
        colours = read_theme(name).colours
        least = min(contrast(colours[ink], colours["background"]) for ink in inks + ("faint",) * (name == "contrast"))
        assert least >= (7 if name == "contrast" else 4.5), name


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        (
            "themes/mine.yaml",
            "dark: true\ncolours:\n  primary: #ff0000\n",
            "mine.yaml:3: `primary` takes a colour in quotes",
        ),
        ("themes/mine.yaml", 'colours:\n  primry: "#ff0000"\n', "mine.yaml:2: `primry` is not one of the colours. Did"),
        ("themes/mine.yaml", "\nroles:\n  good: bold $nope\n", "mine.yaml:3: `good` takes a style"),
        ("themes/mine.yaml", "\nbase: mine\n", "mine.yaml:2: the base must be one of"),
        ("themes/mine.yaml", "dark: true\n\tcolours", "mine.yaml:2: this is not valid YAML"),
        ("keys.yaml", "diff.edit: E\ndiff.coment: x\n", "keys.yaml:2: `diff.coment` is not an action. Did you mean"),
        ("keys.yaml", "\ndiff.edit: crtl+e\n", "keys.yaml:2: `diff.edit` takes keys"),
        ("keys.yaml", "diff.edit:\n", "keys.yaml:1: `diff.edit` takes keys"),
        ("keys.yaml", "app.quit: q\n", "keys.yaml:1: `q` is needed for typing"),
        ("keys.yaml", "diff.edit: j\n", "keys.yaml:1: `j` is already the key of `pane.down`"),
    ],
)
def test_a_broken_file_names_its_line_and_leaves_the_default(tmp_path, file, text, complaint):
    save("prefs.jsonc", '{"ui": {"theme": "mine"}}')
    save("themes/mine.yaml", "")
    save(file, text)
    looks = read_appearance(tmp_path)
    (problem,) = looks.problems
    assert complaint in problem
    assert (looks.theme.colours, looks.keys) == (read_theme("ember").colours, {})


def test_a_key_map_may_swap_keys_and_be_written_loosely(tmp_path):
    save("keys.yaml", '\ufeffDiff.Edit: c\r\ndiff.comment: [e, "#"]\r\napp.help: Ctrl+B, F3\r\ndiff.files: 1\r\n')
    assert read_appearance(tmp_path).keys == {
        "diff.edit": "c",
        "diff.comment": "e,number_sign",
        "app.help": "ctrl+b,f3",
        "diff.files": "1",
    }


async def test_a_question_is_answered_with_the_persons_own_keys(repo):
    save("keys.yaml", "answer.approve: o\n")
    async with cockpit(repo) as ui:
        await ui.begin()
        await ui.emit(ev.Asked(snapshot_scenes.APPROVAL))
        await ui.dialog(" o  approve")
        await ui.press("y")
        assert (ui.draft, ui.orders) == ("y", [])
        await ui.press("tab")
        await ui.dialog()
        await ui.press("o")
        assert (await ui.order()).answer.choice == "approve"


async def test_saved_themes_keys_and_header_fields_take_effect_at_once(repo):
    async with cockpit(repo) as ui:
        await ui.begin()
        save("themes/mine.yaml", 'base: paper\ncolours:\n  background: "#fafafa"\n')
        save("keys.yaml", "app.palette: f3\n")
        save("prefs.jsonc", '{"ui": {"theme": "mine", "header": ["run", "status"]}}')
        await ui.sees("F3 commands", "run abcd", but_not=["sandbox on"])
        await ui.until(lambda: "#fafafa" in backgrounds(ui) and "#12141b" not in backgrounds(ui))
        await ui.press("ctrl+p", "f3")
        await ui.sees("Commands and keys")
        await ui.press(*"search the", "enter")
        await ui.sees("Find")
        save("themes/mine.yaml", "colours: [")
        await ui.until(lambda: any("mine.yaml:" in toast.message for toast in ui.app._notifications))
        await ui.until(lambda: "#12141b" in backgrounds(ui))


async def test_a_theme_is_tried_before_it_is_kept(repo):
    async with cockpit(repo) as ui:
        await ui.send("/theme")
        await ui.sees("in use")
        await ui.press("down")
        await ui.until(lambda: "#000000" in backgrounds(ui))
        await ui.press("escape")
        await ui.until(lambda: "#000000" not in backgrounds(ui))
        await ui.send("/theme Paper")
        await ui.until(lambda: "#fbf9f4" in backgrounds(ui))
    assert read_appearance(repo.root).theme.name == "paper"


async def test_the_settings_form_checks_a_value_and_writes_the_chosen_file(repo):
    async with cockpit(repo, first="/config") as ui:
        await ui.sees("saved for you")
        await ui.press("tab", *"task_u", "enter")
        await ui.sees("It takes a number")
        await ui.send("x")
        await ui.sees("Nothing was changed")
        await ui.press("ctrl+u")
        await ui.send("2.5")
        await ui.sees("2.5", "set for the project")
    assert load_prefs(repo.root, trusted=False).settings["budget.task_usd"][1:] == (2.5, ".gsd/forge-prefs.jsonc")


def test_forge_agents_switch_for_notifications_is_understood(repo):
    repo.write(
        {".gsd/forge-prefs.jsonc": '{"notifications": "off"}', ".gsd/prefs.local.jsonc": '{"notifications": "on"}'}
    )
    loaded = load_prefs(repo.root, trusted=False)
    assert (loaded.prefs.ui.notifications, loaded.warnings, loaded.unused) == ("bell", [], [])


def test_the_key_reference_is_current_and_lists_no_key_that_nothing_uses():
    page = (ROOT / "docs/keys.md").read_text(encoding="utf-8")
    assert page == key_reference(page), "Run: python -m forge_tui.ui.help docs"
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "forge_tui/ui").rglob("*.py"))
    assert KEYS.keys() <= set(re.findall(r'(?:bind|keys_of|Option)\(\s*"([\w.]+)"', source))


def luminance(colour):
    channels = [int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5)]
    red, green, blue = (one / 12.92 if one <= 0.04045 else ((one + 0.055) / 1.055) ** 2.4 for one in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_the_faintest_text_of_every_theme_has_the_contrast_that_wcag_asks_for():
    for name in theme_files():
        colours = read_theme(name).colours
        for paper in ("background", "surface"):
            darker, lighter = sorted(luminance(colours[part]) + 0.05 for part in ("faint", paper))
            assert lighter / darker >= 4.5, (name, paper)
