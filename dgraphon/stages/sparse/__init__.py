"""The stages on a sparse graph. G is never stored: a row is counted from its paths of two edges.

An *id* is a place among the rows that are left once twins are set aside. Ties go to the lowest id,
and that is all that ids are for: a *node* here is a place in the local order of those rows.
"""
