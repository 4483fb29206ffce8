"""Everything that is inferred about a table: the rules under "Tables" in docs/inputs.md."""
