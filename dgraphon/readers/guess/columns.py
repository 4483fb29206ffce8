"""Whether a table is a matrix and, if not, which of its columns hold the edges."""

import numpy as np

from dgraphon.errors import InputError
from dgraphon.readers.edge_table import Columns
from dgraphon.readers.guess.words import ASIDE, ONE_END, WEIGHT, are_related, says, usual_pairs
from dgraphon.readers.options import ReadOptions
from dgraphon.readers.preview import Pair, Preview, is_numeric

# A table of numbers with more columns is a matrix; a square one no larger may be a few edges.
WIDEST_LIST, WIDEST_DOUBT = 8, 4
ENOUGH_ROWS, JUDGED_COLUMNS = 20, 50
DATE = r"\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{2,4}([ T].*)?|\d\d?:\d\d:\d\d.*"
YEAR, UNIX_TIME = r"(19|20)\d\d", r"1\d{9}(\d{3}){0,3}"
FRACTION = r"-?\d*[.,]\d*[1-9]\d*|-?\d\.\d+e-\d+|-?\d\.\d{6,}[1-9]0*e\+0[0-5]"
WHOLE = r"-?\d+(\.0+|(\.\d+)?[eE]\+\d\d)?"


def has_row_labels(table: Preview, width: int) -> bool:
    """Whether the first of ``width`` columns would name the rows, were the table a matrix."""
    if not table.is_numeric(0) or (table.header and not table.names[0]):
        return True
    keys = [table.is_key(k) and table.all_match(k, WHOLE) for k in range(min(width, WIDEST_LIST))]
    is_sure = table.rows > (WIDEST_LIST if table.ascends(0) else ENOUGH_ROWS)
    fits = (table.rows == width - 1 or is_sure) if table.header else is_sure and table.rows > width
    return keys[0] and not any(keys[1:]) and fits


def is_matrix(options: ReadOptions, values: Preview, width: int, has_labels: bool) -> bool:
    """``values`` are the first of ``width`` columns, after any column of distinct row labels."""
    if options.format in ("matrix", "edgelist") or options.columns is not None:
        return options.format == "matrix"
    if width < 3 or not all(values.is_numeric(k) for k, x in enumerate(values.values) if x):
        return False
    is_square, names = values.rows == width, values.header or []
    is_listed = width <= WIDEST_LIST and any(len(x) > 1 and says(x, WEIGHT) for x in names)
    is_listed = is_listed or (
        not is_square and any(says(x, ".* id|userid|timestamp") for x in names[:3])
    )
    if is_listed or usual_pairs(names, short=width < values.rows - 1 and width <= WIDEST_LIST):
        return False
    is_binary = all(values.all_match(k, r"[01](\.0*)?|\D*") for k in (0, 1))
    may_be_ids = not (is_binary or has_labels) and all(values.all_match(k, WHOLE) for k in (0, 1))
    if is_square and may_be_ids and width <= WIDEST_DOUBT:
        readings = {"--format matrix": "it is a matrix", "--format edgelist": "each row is an edge"}
        raise values.refusal(f"{width} rows of {width} numbers have two readings.", readings)
    has_labels = has_labels or (width > 3 and is_numeric(names))
    return is_square or width > WIDEST_LIST or is_binary or has_labels


def choose_columns(options: ReadOptions, table: Preview) -> Columns:
    table.require_edges()
    given, names = options.column_list, table.names
    aside = [k for k, x in enumerate(names) if says(x, ASIDE) and (x or table.is_numeric(k))]
    kept = [k for k, values in enumerate(table.values) if values and not table.all_match(k, DATE)]
    kept = [k for k in kept if k not in aside or not table.header]
    u, v = map(table.position, given[:2]) if given else _endpoints(table, kept)
    if u == v:
        raise InputError(f"--columns names {table.describe(u)} for both endpoints.")
    if len(given) == 3:
        weight = None if str(given[2]).lower() == "none" else table.position(given[2])
        return Columns(table, (u, v), weight)
    numeric = [k for k in kept if k not in (u, v) and table.is_numeric(k)]
    numeric = [k for k in numeric if not says(names[k], "id|key")]
    named = [k for k, name in enumerate(names) if says(name, r".*\bweight\b.*") and k not in (u, v)]
    named = named or [k for k in numeric if says(names[k], WEIGHT)]
    counts = options.repeats == "sum"
    if given and not (table.header and not named and not counts):
        numeric = [k for k in numeric if k == max(u, v) + 1 and options.cut and not counts]
    weights = named or (numeric if options.cut or counts else [])
    unsure = not named and any(names[k] or table.all_match(k, UNIX_TIME) for k in weights)
    if (len(weights) > 1 and (options.cut or counts)) or (unsure and counts):
        raise table.refusal("It is unclear what the weight is.", table.weights(u, v, weights))
    weight = weights[0] if len(weights) == 1 else None
    doubtful = [k for k in dict.fromkeys(named + numeric) if k != weight]
    return Columns(table, (u, v), weight, tuple(doubtful))


def _endpoints(table: Preview, kept: list[int]) -> Pair:
    """A usual pair of names, or else the only two columns that can be ids."""
    ids, named = [k for k in kept if not says(table.names[k], WEIGHT)], usual_pairs(table.names)
    for u, v in named[:]:
        # A later from and to may bound a period, and friend1 and friend2 may follow their person.
        is_period = not {u, v} & set(kept[:2]) and table.all_match(u, f"{DATE}|{YEAR}|{UNIX_TIME}")
        is_list = any(table.likeness((k, u)) > 0.5 for k in ids if k not in (u, v))
        if is_period or (is_list and (u, v) not in usual_pairs(table.names, short=False)):
            named.remove((u, v))
    if len(named) == 1 or (named and sorted(named[0]) == kept[:2]):
        return named[0]
    if named or len(ids) not in (2, 3) or (len(ids) == 3 and not _is_weight(table, *ids)):
        problem = "It is unclear which two columns are the endpoints, or one is missing."
    elif any(table.share(k, FRACTION) > 0.5 for k in ids[:2]):
        problem = "Fractions are no node ids: these may be points, times or weights."
    elif any(says(table.names[k], ONE_END) for k in ids) and not table.likeness((ids[0], ids[1])):
        problem = "The header names one endpoint, and the other seems to be missing."
    else:
        return ids[0], ids[1]
    raise table.refusal(problem, table.endpoints(*named) or table.likely_readings())


def _is_weight(table: Preview, u: int, v: int, w: int) -> bool:
    """Whether a third column is numbers that could not be the ids of an endpoint."""
    is_in_series = len(table.names[w]) > 2 and are_related(table.names[v], table.names[w])
    if is_in_series or not table.all_match(w, r"\d+"):
        return table.is_numeric(w) and not is_in_series
    # Two endpoints draw on one set of ids and are seldom equal; a weight equals an id by chance.
    rivals = [k for k in (u, v) if table.loops((k, w)) <= table.loops((u, v)) + table.rows // 200]
    ours = table.likeness((u, v))
    if any(table.likeness((k, w)) > max(ours + 0.2, 0.5) for k in rivals):
        return False
    if table.rows < ENOUGH_ROWS or not (table.is_numeric(u) and table.is_numeric(v)):
        return True
    is_counter = table.ascends(u) and table.is_key(u) and ours < 0.3
    lows, highs = np.quantile([table.numbers(v), table.numbers(w)], (0.05, 0.95), axis=1)
    spans_alike = highs.min() - lows.max() > 0.4 * (highs.max() - lows.min())
    return not (
        (is_counter and len(table.values[w]) > ENOUGH_ROWS) or (spans_alike and v in rivals)
    )
