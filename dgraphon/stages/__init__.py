"""The steps of an analysis, each a list of tasks and a merge."""
