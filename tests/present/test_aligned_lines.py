from forge_tui.present.aligned_lines import GAP, aligned_lines


def test_a_removal_faces_nothing_and_distant_lines_are_left_out():
    rows = aligned_lines(list("abcdeXfg"), list("abcdefg"))

    assert rows == [(GAP, GAP), ("c", "c"), ("d", "d"), ("e", "e"), ("X", None), ("f", "f"), ("g", "g")]
