"""Commands that show and change the plan, the backlog and the queue."""
