"""Statistics: pure functions of small arrays."""
