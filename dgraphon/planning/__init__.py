"""Arithmetic on sizes: how to cut a job, and what it will cost. No I/O."""
