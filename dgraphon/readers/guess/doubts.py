"""What only the whole of an edge list can show to be wrong with the reading of its first rows."""

from dgraphon.readers.edge_table import EdgeTable
from dgraphon.readers.guess.words import are_related, usual_pairs
from dgraphon.readers.names import are_integers

FEWEST_ROWS = 10


def check_sides(edges: EdgeTable) -> None:
    """Two columns must hold a network, and an id that is in both must be one node."""
    table, (u, v), (ids, left, right) = edges.columns.table, edges.columns.ends, edges.names
    n_left, n_right, shared = (int(x.sum()) for x in (left, right, left & right))
    names = [table.names[u], table.names[v]]
    is_usual = bool(usual_pairs(names))
    # A row for each node, with a class or a value beside it, is a table of nodes.
    has_key = (n_left == edges.rows and n_right > 1) or (n_right == edges.rows and n_left > 1)
    is_listing = has_key and not is_usual and (table.header or n_left == edges.rows)
    if not shared and edges.rows > 1 and (is_listing or len(ids) == 2 * edges.rows):
        problem = "No id recurs in one of the columns, so this looks like a table of nodes."
        raise table.refusal(problem, table.endpoints((u, v)))
    if not shared or is_usual or edges.ingest.options.bipartite is not None:
        return
    is_numbered, (few, many) = are_integers(ids).all(), sorted((n_left, n_right))
    if table.header and not are_related(*names):
        is_unclear = is_numbered or shared < 0.2 * few
    else:
        # Sides that are each numbered from 1 differ in size, and meet in loops as chance has it.
        is_nested = shared == few < 0.8 * many and (left & right)[:few].all()
        is_unclear = is_numbered and is_nested and edges.loops > max(edges.rows / many / 3, 1)
    if is_unclear:
        both = ids[int((left & right).argmax())].as_py()
        problem = f"The id {both!r} is in both {table.describe(u)} and {table.describe(v)}."
        raise table.refusal(problem, table.sides(u, v))


def check_first_row(edges: EdgeTable, is_spaced: bool, may_be_header: bool) -> None:
    """The first row was read as an edge. It may be a header, or the counts of nodes and edges."""
    table, rows, n = edges.columns.table, edges.rows - 1, len(edges.names.ids)
    first = [column[0] for column in table.columns]
    ends, meaning = [first[k] for k in edges.columns.ends], ""
    if may_be_header and not edges.place_of(ends, after=1):
        meaning = "a header: its names occur nowhere else"
    elif all(cell.isdecimal() for cell in first) and rows > 2:
        *nodes, count = map(int, first)
        # pandas numbers unnamed columns from 0. So does a path, 0,1 1,2 2,3, its first nodes.
        is_path = all(x == str(k) for k, x in enumerate(table.columns[0])) and n == rows + 2
        is_numbering = [*nodes, count] == list(range(len(first))) and not (is_spaced or is_path)
        if is_numbering and not edges.place_of(["0"], after=1):
            meaning = "the numbers of the columns: 0 occurs nowhere else"
        is_new = all(first[-1] not in column[1:] for column in table.columns)
        counts_rows = count in (rows, rows / 2, 2 * rows) and (is_new or rows > FEWEST_ROWS)
        counts_nodes = n - 2 <= nodes[0] <= n < count - 1 and is_new and rows > FEWEST_ROWS
        if len(set(nodes)) == 1 and nodes[0] >= max(n - 2, 3) and (counts_rows or counts_nodes):
            meaning = "the numbers of nodes and edges"
    if meaning:
        readings = {"--header": "it is no edge", "--no-header": "it is an edge"}
        raise table.refusal(f"The first row may be an edge, or {meaning}.", readings)
