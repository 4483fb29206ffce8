"""What people call the columns of an edge list."""

from __future__ import annotations

import re

Cells = list[str]
MOST_COLUMNS = 100
ENDPOINT_PAIRS = (
    *(("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("src", "tgt")),
    *(("src", "trg"), ("source", "destination"), ("source", "dest"), ("source", "sink")),
    *(("origin", "destination"), ("origin", "dest"), ("sender", "receiver"), ("head", "tail")),
    *(("sender", "recipient"), ("caller", "callee"), ("follower", "followee"), ("ego", "alter")),
    *(("parent", "child"), ("citing", "cited"), ("pre", "post"), ("bait", "prey")),
    *(("subject", "object"), ("row", "col"), ("row", "column")),
)
# These are common as ids too, so they mark the endpoints only in a row known to be a header.
SHORT_PAIRS = (("i", "j"), ("u", "v"), ("1", "2"), ("a", "b"), ("s", "t"), ("v", "w"))
WEIGHT = re.compile(
    r"w|wt|weights?|value|val|score|count|strength|sim|similarity|corr|correlation|freq|frequency"
    r"|n|amount|intensity|prob|probability|confidence|capacity|flow|rating|sign|gewicht|poids|peso"
)
TIME = re.compile(r"t|ts|time|times|timestamp|date|datetime|day|month|year|epoch|step|frame|when")
COUNTER = re.compile(
    r"|index|idx|unnamed \d+|null dask index|index level \d+|edge|(edge|row) id|no|nr"
)
NODE = re.compile(
    r"(id|node|vertex|name|label|user|person|actor|author|character|member|friend|gene|protein"
    r"|interactor|neighbou?r|item|page|site|word|city|country|airport|species|account|student"
    r"|station|paper|neuron|agent|player|symbol|key|index|idx)s?"
)


AGENT = re.compile(r"(user|customer|author|actor|person|student|member)s?(id)?")
WORK = re.compile(r"(item|movie|film|product|paper|book|song|group|event|course|page)s?(id)?")
ERROR_CELL = r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)"


def words(name: str) -> Cells:
    """``FromNodeId``, ``from_node_id`` and ``From node ID`` give the same three words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*[)\]]", "", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def _core(name: str) -> str:
    core = " ".join(word for word in words(name) if not NODE.fullmatch(word))
    return re.sub(r"(node)?(id)?$", "", core)


def endpoint_pair(header: Cells, short: bool = False) -> tuple[int, int] | None:
    """The positions of the first two names that are a known pair, such as source and target."""
    cores = [_core(name) for name in header[:MOST_COLUMNS]]
    # Columns that are merely numbered, from 0 or beyond 2, hold no pair.
    short = short and not {"0", "3"} & set(cores)
    found = [
        (cores.index(a), cores.index(b))
        for a, b in ENDPOINT_PAIRS + (SHORT_PAIRS if short else ())
        if a in cores and b in cores and (len(a) > 1 or cores.index(a) < cores.index(b))
    ]
    return min(found, key=max, default=None)


def are_two_modes(first: str, second: str) -> bool:
    """Whether two columns name different kinds of things, as ``user`` and ``movie`` do."""
    a, b = ("".join(words(name)[:1]) for name in (first, second))
    return any(AGENT.fullmatch(x) and WORK.fullmatch(y) for x, y in ((a, b), (b, a)))


def name_edges(header: Cells, short: bool) -> bool:
    """Whether a header is that of an edge list, rather than the node names above a matrix."""
    weighted = len(header) == 3 and len(header[2]) > 1 and is_weight(header[2])
    return weighted or (len(header) <= MOST_COLUMNS and bool(endpoint_pair(header, short)))


def is_weight(name: str) -> bool:
    return bool(WEIGHT.fullmatch(" ".join(words(name)[-1:]))) or "weight" in words(name)


def is_time(name: str) -> bool:
    return any(TIME.fullmatch(word) for word in words(name)[:1] + words(name)[-1:])


def is_counter(name: str) -> bool:
    return bool(COUNTER.fullmatch(" ".join(words(name))))


def is_column_name(name: str) -> bool:
    """Whether a cell is a word that tables use for a column, whatever it holds."""
    named = any(NODE.fullmatch(word) or word == "type" for word in words(name))
    return named or (len(name) > 2 and (is_weight(name) or is_time(name)))
