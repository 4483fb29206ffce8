"""The stages on a sparse graph. G is never stored: a row is counted from its paths of two edges.

Here a *node* is a place among the rows that are left once twins are set aside.
"""
