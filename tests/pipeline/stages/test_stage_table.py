from forge_tui.pipeline.planning.table import PLANNING_STEPS
from forge_tui.pipeline.routes import PLANNING_STEP_NAMES, STAGE_NAMES
from forge_tui.pipeline.stages.table import STAGES


def test_a_route_can_name_exactly_the_stages_and_planning_steps_that_have_code():
    assert set(STAGE_NAMES) == {*STAGES, "review"}
    assert set(PLANNING_STEP_NAMES) == set(PLANNING_STEPS)
