import pytest

from forge_tui.pipeline.review.criteria_tests import passed_test_named

PASSED = ["a.py::Cases::test_add[1]", "a.py::Cases::test_add[2]", "a.py::test_same", "b.py::test_same"]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("test_add", "a.py::Cases::test_add"),
        ("a.py::test_add", "a.py::Cases::test_add"),
        ("b.py::test_same", "b.py::test_same"),
        ("b.test_same", "b.py::test_same"),
        ("test_same", ""),
        ("b.py::test_add", ""),
        ("test_invented", ""),
    ],
)
def test_a_criterion_gets_only_a_test_that_the_gate_saw_pass(name, found):
    assert passed_test_named(name, PASSED) == found
