"""One summary, shown as text on a terminal and as HTML in notebooks and reports."""

import html
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

Facts = Iterator[tuple[str, str]]
WIDTH = 88
# Control codes, line and direction marks, and the halves of characters that no encoding takes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[-+]?[\d,.]+(e[-+]\d+)?( \w+)?|-?")


def printable(text: object) -> str:
    r"""A user's text, with what could steer a terminal spelled out.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def shortened(text: object, most: int = 80) -> str:
    whole = printable(text)
    return whole if len(whole) <= most else f"{whole[: most - 1]}…"


def escape(text: object) -> str:
    return html.escape(printable(text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def integers(values: Iterable[int]) -> list[str]:
    return [f"{value:,}" for value in values]


def rounded(values: Iterable[float]) -> list[str]:
    return [f"{value:.3g}" for value in values]


def format_seconds(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.{2 if seconds < 1 else 1}f} s"


@dataclass(frozen=True)
class Summary:
    """The answer, its reason, a table by columns, and labelled facts. All of it is plain text."""

    headline: str
    reason: str = ""
    table: Mapping[str, Sequence[str]] = field(default_factory=dict)
    facts: Sequence[tuple[str, str]] = ()
    notices: Sequence[str] = ()  # what a reader must know before trusting the answer
    sequel: "Summary | None" = None  # details that follow it

    def with_facts(self, *facts: tuple[str, str]) -> "Summary":
        """Each takes the place of the fact with its label, if there is one, or else comes last."""
        new = dict(facts)
        kept = [(label, new.pop(label, text)) for label, text in self.facts]
        return replace(self, facts=[*kept, *new.items()])

    def __str__(self) -> str:
        columns = []
        for name, cells in self.table.items():
            texts = [printable(cell) for cell in (name, *cells)]
            align = str.rjust if _is_numeric(cells) else str.ljust
            columns.append([align(text, max(map(len, texts))) for text in texts])
        table = [f"  {'  '.join(row)}".rstrip() for row in zip(*columns, strict=True)]
        margin = max((len(label) for label, _ in self.facts), default=0) + 2
        facts = [_wrap(text, label.ljust(margin)) for label, text in self.facts]
        answer = [_wrap(text) for text in (self.headline, self.reason, *self.notices) if text]
        sequel = [str(self.sequel)] if self.sequel else []
        return "\n\n".join("\n".join(part) for part in (answer, table, facts, sequel) if part)

    def _repr_html_(self) -> str:
        lines = [f"<strong>{escape(self.headline)}</strong>"] if self.headline else []
        lines += [escape(text) for text in (self.reason, *self.notices) if text]
        answer = f"<p>{'<br>'.join(lines)}</p>"
        sequel = ""
        if self.sequel:
            rest = replace(self.sequel, headline="")._repr_html_()
            sequel = f"<details><summary>{escape(self.sequel.headline)}</summary>{rest}</details>"
        # Those two classes stop a notebook from reading an id's dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{answer}'
            f"{table_html(self.table)}{facts_html(self.facts)}{sequel}</div>"
        )


def table_html(table: Mapping[str, Sequence[str]]) -> str:
    sides = ["right" if _is_numeric(cells) else "left" for cells in table.values()]
    rows = [_row(["th"] * len(sides), sides, list(table))]
    rows += [_row(["td"] * len(sides), sides, row) for row in zip(*table.values(), strict=True)]
    return f'<table class="columns">{"".join(rows)}</table>' if table else ""


def facts_html(facts: Sequence[tuple[str, str]]) -> str:
    rows = "".join(_row(["th", "td"], ["left", "left"], fact) for fact in facts)
    return f'<table class="facts">{rows}</table>' if facts else ""


def _row(tags: Sequence[str], sides: Sequence[str], texts: Sequence[str]) -> str:
    cells = (
        f'<{tag} style="text-align:{side}">{escape(text)}</{tag}>'
        for tag, side, text in zip(tags, sides, texts, strict=True)
    )
    return f"<tr>{''.join(cells)}</tr>"


def _is_numeric(cells: Sequence[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells)


def _wrap(text: str, label: str = "") -> str:
    # A path stays in one piece, so that it can be copied.
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )
