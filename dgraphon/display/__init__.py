"""Summaries, tables, plots and the report, made from plain records and arrays."""
