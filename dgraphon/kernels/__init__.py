"""Compiled loops: arrays in, arrays out, without the GIL."""
