"""What only the whole of an edge list can show to be wrong with the reading of its first rows."""

from dgraphon.readers.edge_table import EdgeTable
from dgraphon.readers.guess.words import are_related, says, usual_pairs
from dgraphon.readers.names import are_integers

FEWEST_ROWS = 10
# Two columns of one set of nodes hold nearly as many ids as each other: more than this share.
SHORTER = 0.8


def check_sides(edges: EdgeTable) -> None:
    """Two columns must hold a network, and an id that is in both must be one node."""
    table, (u, v), (ids, left, right) = edges.columns.table, edges.columns.ends, edges.names
    n_left, n_right, shared = (int(x.sum()) for x in (left, right, left & right))
    names, (few, many) = [table.names[u], table.names[v]], sorted((n_left, n_right))
    is_usual = bool(usual_pairs(names))
    # A table of nodes has a row for each, with a class or a value beside it.
    has_key = (many if table.header else n_left) == edges.rows and few > 1 and not is_usual
    is_apart = _are_numbered_apart(edges, few, many)
    has_classes = not shared or 4 * few < many or (is_apart and edges.rows >= FEWEST_ROWS)
    if (has_key and has_classes) or len(ids) == 2 * edges.rows > 2:
        problem = "No id recurs in one of the columns, so this looks like a table of nodes."
        raise table.refusal(problem, table.endpoints((u, v)))
    is_settled = edges.ingest.options.bipartite is not None or not shared
    if is_settled or (is_usual and not says(names[0], "row")):
        return
    # Sides that are numbered apart meet in loops as chance has it.
    is_unclear = is_apart and edges.loops > edges.rows / many / 5
    is_unrelated = table.header and not (is_usual or are_related(*names))
    if is_unclear or (is_unrelated and (shared < 0.2 * few or are_integers(ids).all())):
        both = ids[int((left & right).argmax())].as_py()
        problem = f"The id {both!r} is in both {table.describe(u)} and {table.describe(v)}."
        raise table.refusal(problem, table.sides(u, v))


def _are_numbered_apart(edges: EdgeTable, few: int, many: int) -> bool:
    """Whether one column holds only the low numbers, as it would if it counted other things.

    A list that always puts the lower id first, or always last, has its own reason for that.
    """
    ids, left, right = edges.names
    shorter = left if left.sum() == few else right
    if shorter[int(SHORTER * many) :].any() or not are_integers(ids).all():
        return False
    first, second = map(edges.columns.table.numbers, edges.columns.ends)
    return bool((first < second).any() and (first > second).any())


def check_first_row(edges: EdgeTable, is_spaced: bool, may_be_header: bool) -> None:
    """The first row was read as an edge. It may be a header, or the counts of nodes and edges."""
    table, rows, n = edges.columns.table, edges.rows - 1, len(edges.names.ids)
    first, meaning = [column[0] for column in table.columns], ""
    if may_be_header and not edges.place_of([first[k] for k in edges.columns.ends], after=1):
        meaning = "a header: its names occur nowhere else"
    elif all(cell.isdecimal() for cell in first) and rows > 2:
        if first == list(map(str, range(len(first)))):
            meaning = _as_numbering(edges, is_spaced)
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


def _as_numbering(edges: EdgeTable, is_spaced: bool) -> str:
    """Why a first row 0,1 may be how pandas names columns. Many lists of edges start so too."""
    table, pairs = edges.columns.table, list(zip(*edges.columns.table.columns[:2], strict=True))
    is_sorted = table.ascends(0)
    if is_sorted and (is_spaced or len(edges.names.ids) == edges.rows + 1):
        return ""
    if not edges.place_of(["0"], after=1):
        return "the numbers of the columns: 0 occurs nowhere else"
    if {("0", "1"), ("1", "0")} & set(pairs[1:]):
        return ""
    if not is_sorted and not {"0", "1", "2"} & set(pairs[1]):
        return "the numbers of the columns: the rows below do not go on from it"
    if not is_spaced:
        edges.ingest.notes.append(
            "The first row, 0 and 1, was read as an edge. If it names the columns, give --header."
        )
    return ""
