"""What only the whole of an edge list can show to be wrong with the reading of its first rows."""

from dgraphon.readers.edge_table import EdgeTable
from dgraphon.readers.guess.words import are_related, says, usual_pairs
from dgraphon.readers.names import are_integers

FEWEST_ROWS = 10


def check_sides(edges: EdgeTable) -> None:
    """Two columns must hold a network, and an id that is in both must be one node."""
    table, (u, v), (ids, left, right) = edges.columns.table, edges.columns.ends, edges.names
    n_left, n_right, shared = (int(x.sum()) for x in (left, right, left & right))
    names, (few, many) = [table.names[u], table.names[v]], sorted((n_left, n_right))
    is_usual, options = bool(usual_pairs(names)), edges.ingest.options
    # A column of only the low numbers counts other things, unless each row is put in order.
    is_low = not (left if n_left == few else right)[int(0.8 * many) :].any()
    is_apart = is_low and are_integers(ids).all() and not table.is_ordered((u, v))
    # A table of nodes has a row for each, with a class or a value beside it.
    has_key = (many if table.header else n_left) == edges.rows and few > 1 and not is_usual
    has_classes = not shared or 4 * few < many or (is_apart and edges.rows >= FEWEST_ROWS)
    if (has_key and has_classes) or len(ids) == 2 * edges.rows > 2:
        problem = "No id recurs in one of the columns, so this looks like a table of nodes."
        raise table.refusal(problem, table.endpoints((u, v)))
    if options.bipartite is not None or not shared or (is_usual and not says(names[0], "row")):
        return
    # Sides that are numbered apart meet in loops as chance has it.
    is_unclear = is_apart and edges.loops > edges.rows / many / 5
    is_unrelated = table.header and not (is_usual or are_related(*names))
    if is_unclear or (is_unrelated and (shared < 0.2 * few or are_integers(ids).all())):
        both = ids[int((left & right).argmax())].as_py()
        problem = f"The id {both!r} is in both {table.describe(u)} and {table.describe(v)}."
        raise table.refusal(problem, table.sides(u, v))


def check_first_row(edges: EdgeTable, is_spaced: bool, may_be_header: bool) -> None:
    """The first row was read as an edge. It may be a header, or the counts of nodes and edges."""
    table, rows, n = edges.columns.table, edges.rows - 1, len(edges.names.ids)
    first, meaning = [column[0] for column in table.columns], ""
    if may_be_header and not edges.place_of([first[k] for k in edges.columns.ends], after=1):
        meaning = "a header: its names occur nowhere else"
    elif all(cell.isdecimal() for cell in first) and rows > 2:
        # pandas numbers unnamed columns from 0, as a path or a sorted, spaced list starts too.
        is_natural = table.ascends(0) and (is_spaced or n == rows + 2)
        if first == list(map(str, range(len(first)))) and not is_natural:
            goes_on = table.ascends(0) or {"0", "1", "2"} & {x[1] for x in table.columns[:2]}
            if not (goes_on and edges.place_of(["0"], after=1)):
                meaning = "the numbers of the columns: the rows below do not go on from it"
        sizes = list(map(int, first))
        for nodes, count in ((sizes[0], sizes[-1]), (sizes[-1], sizes[0])):
            is_new = all(str(count) not in column[1:] for column in table.columns)
            counts_rows = count in (rows, rows / 2, 2 * rows) and (is_new or rows > FEWEST_ROWS)
            counts_nodes = nodes <= n < count - 1 and is_new and rows > FEWEST_ROWS
            if len(set(sizes)) < 3 and nodes >= max(n - 2, 3) and (counts_rows or counts_nodes):
                meaning = "the numbers of nodes and edges"
    if meaning:
        readings = {"--header": "it is no edge", "--no-header": "it is an edge"}
        raise table.refusal(f"The first row may be an edge, or {meaning}.", readings)
