from forge_tui.base.task_id import TaskId


def test_an_id_knows_the_tasks_above_it():
    step = TaskId.parse("M001/S02/T01")

    assert (step.root, step.below_root, step.name) == ("M001", ("S02", "T01"), "T01")
    assert [str(above) for above in step.ancestors] == ["M001", "M001/S02"]
    assert step.parent.child("T01") == step
    assert TaskId.parse("M001").parent is None
