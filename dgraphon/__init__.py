"""Measure how complex a network is."""
