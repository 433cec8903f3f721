"""What roles submit. A role's `result` names one of these modules, and its `Result` is the schema of `submit`."""
