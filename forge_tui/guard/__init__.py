"""The gate as a hook: of another agent, of `git push`, or of a pull request."""
