"""Makes a worktree or a gate's checkout work as the user's checkout does, without ever changing the user's."""

from forge_tui.ecosystems.environment.task_environment import TaskEnvironment

__all__ = ["TaskEnvironment"]
