from datetime import UTC, datetime

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.gsd.ids import new_milestone_id, new_task_id, slug
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.lookup import matching_nodes, only_node
from tests.support.gsd_folders import GSD2, write

NOW = datetime(2031, 5, 6, 7, 8, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Fix the off-by-one in pagination", "fix-off-by-one"),
        ("Integração com a API de preços", "integracao-api-precos"),
        ("x" * 40 + " y", "x" * 24),
        ("../../etc; rm", "etc-rm"),
        ("修复", ""),
    ],
)
def test_a_slug_is_short_plain_and_without_filler(title, expected):
    assert slug(title) == expected


def test_new_ids_are_timestamps_except_that_gsd2_goes_on_counting():
    assert new_task_id("修复", NOW) == "T-20310506070809"
    assert new_milestone_id("Invoices", "forge", ["M003"], NOW) == "M-20310506070809-invoices"
    assert new_milestone_id("Invoices", "gsd2", ["M002", "M007-ab12cd", "M-20310101000000"], NOW) == "M008"


@pytest.fixture
def project(tmp_path):
    others = ("milestones/M002-k2k2k2", "milestones/M003-long-name", "milestones/M-20310506-070809-tyres")
    loose = ("tasks/T-20310506070809-fix-s01", "tasks/TASK-004")
    return read_project(write(tmp_path, GSD2 | {f".gsd/{folder}/BRIEF.md": "# Hm\n" for folder in others + loose}))


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        *((typed, "M001/S02/T02") for typed in ("t2", "S02/T02", "m1 s2 t2", "M001-S02-T02", "M001__T02")),
        ("m1", "M001"),
        ("M002", "M002-k2k2k2"),
        ("M003", "M003-long-name"),
        ("M-2031", "M-20310506-070809-tyres"),
        ("t-2031", "T-20310506070809-fix-s01"),
        ("T-20310506070809-fix-s01", "T-20310506070809-fix-s01"),
        ("task-4", "TASK-004"),
    ],
)
def test_every_form_and_unique_prefix_finds_its_node(project, typed, key):
    assert only_node(matching_nodes(project, typed), typed).key == key


def test_an_ambiguous_prefix_lists_the_candidates(project):
    with pytest.raises(ForgeError, match="could be M001/S01, M001/S02, M001/S03"):
        only_node(matching_nodes(project, "S0"), "S0")
