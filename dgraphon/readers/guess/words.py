"""What people call the columns of an edge list."""

import itertools
import re

from dgraphon.readers.arrow import number
from dgraphon.readers.preview import Cells

MOST_COLUMNS = 100
USUAL_PAIRS = (
    "source-target from-to src-dst src-dest src-tgt src-trg source-destination source-dest "
    "source-sink origin-destination origin-dest sender-receiver sender-recipient head-tail "
    "caller-callee follower-followee ego-alter parent-child citing-cited pre-post bait-prey "
    "subject-object row-col row-column"
)
# These are common as ids too, so alone they do not show that a row is a header.
SHORT_PAIRS = "i-j u-v 1-2 a-b s-t"
ONE_END = "source|src|from|to|sender|receiver|recipient|caller|callee|origin|dst|dest|destination"
WEIGHT = (
    r"(.* )?(w|wt|weights?|value|val|score|count|strength|sim|similarity|corr|correlation|freq"
    r"|frequency|n|amount|intensity|prob|probability|confidence|capacity|flow|rating|sign|gewicht"
    r"|poids|peso)|.*\bweight\b.*"
)
# Columns that describe a row, and whose zeros say nothing about its being an edge.
ASIDE = (
    r"|index|idx|unnamed \d+|null dask index|index level \d+|edge|(edge|row) id|no|nr|remarks|notes"
    r"|(.* )?(type|kind|relation)"
    r"|(.* )?(t|ts|time|timestamp|date|datetime|day|month|year|epoch|step|frame|when)"
)
NODE = (
    r"(id|node|vertex|name|label|user|person|actor|author|character|member|friend|gene|protein"
    r"|interactor|neighbou?r|item|page|site|word|city|country|airport|species|account|student"
    r"|station|paper|neuron|agent|player|symbol|key|index|idx|ip|movie|product|customer)s?(id)?"
)


def words(name: str) -> Cells:
    """``FromNodeId``, ``from_node_id`` and ``From node ID`` give the same three words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*[)\]]", "", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def says(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, " ".join(words(name))))


def _parts(name: str) -> tuple[str, set[str]]:
    """What tells one end from the other, and the kind of node: ``from`` and ``user``."""
    kinds = {word for word in words(name) if re.fullmatch(NODE, word)}
    core = " ".join(word for word in words(name) if word not in kinds)
    return re.sub(r"(node)?(id)?$", "", core), kinds - {"id", "node"}


def usual_pairs(header: Cells, short: bool = True) -> list[tuple[int, int]]:
    """The positions of names such as source and target, or user1 and user2."""
    parts = [(k, _parts(x)) for k, x in enumerate(header[:MOST_COLUMNS]) if number(x) is None]
    # Columns that are merely numbered, from 0 or beyond 2, hold no pair.
    short = short and not {"0", "3"} & {core for _, (core, _) in parts}
    known = set(f"{USUAL_PAIRS} {SHORT_PAIRS if short else ''}".split())
    pairs = itertools.permutations(parts, 2)
    return [(j, k) for (j, (a, x)), (k, (b, y)) in pairs if x == y and f"{a}-{b}" in known]


def are_related(first: str, second: str) -> bool:
    """Whether two names differ only by a number or a letter, as bank1 and bank2 do."""
    ends = rf"\d+|[a-w]|start|end|{re.sub('[- ]', '|', USUAL_PAIRS)}"
    a, b = ([x for x in words(name) if not re.fullmatch(ends, x)] for name in (first, second))
    return a == b and (bool(a) or len(first + second) < 7 or "start" in words(first))


def style(cell: str) -> str:
    """``AB0`` and ``CD12`` are both ``A9``; ``Ann Lee`` is ``Aa Aa``."""
    return re.sub(r"[^\W\dA-Z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d+", "9", cell)))
