import re
from dataclasses import replace

import pytest

import dgraphon as dg
from dgraphon.display import minkowski
from dgraphon.display.summaries import finding

JARGON = re.compile(r"\b(balls?|radius|radii|cover\w*|guard\w*|Minkowski|condition)\b")


@pytest.mark.parametrize(
    ("run", "line"),
    [
        ("resolved", "The nodes lie in a space of dimension 1.0"),
        ("finite", "The nodes fall into 2 groups\n"),
        ("unresolved", "No structure beyond degree\n"),
    ],
)
def test_the_finding_comes_first_and_in_plain_words(runs, run, line):
    result = dg.load_result(runs / run)
    plain, paper = str(result).split("The paper's measure")
    assert plain.startswith(line) and plain.index("How sure") < plain.index("Next")
    assert not JARGON.search(plain[: plain.index("Graph ")])
    assert minkowski.MEANING in " ".join(paper.split()) and "covering number" in paper
    assert result._repr_html_().index(line.strip()) < result._repr_html_().index("<details>")


def test_the_next_step_suits_where_the_reader_is(shell):
    shell.run("sample blocks graph --nodes 200")
    assert "Next Add `--output RUN`" in shell.text("analyze graph")
    assert "Next Open the report" in shell.text("analyze graph -o run")
    assert "`groups()`" in str(dg.load_result("run"))
    few = str(dg.analyze(dg.sample_graph("erdos-renyi", 30)))
    assert "so few nodes" in " ".join(few.split()) and "`groups(2)`" in few


def test_bounds_are_stated_as_bounds(runs):
    result = dg.load_result(runs / "resolved")
    latent = replace(result.latent, verdict="unresolved", value=None, low=4.0, high=None)
    many = result.structure._replace(latent=latent, n_groups=65, more_groups=True)
    assert finding(many) == "The nodes fall into at least 65 groups, and need 4 or more dimensions"
    assert minkowski.answer(replace(result.dimension, verdict="mixed")).startswith("highest")
    bounded = replace(result.dimension, verdict="unresolved", value=None, low=5.0, high=None)
    assert minkowski.answer(bounded) == "Minkowski dimension at least 5.0"
