"""Every example in the package, the README and the manual runs.

In Markdown, that is each `python` block and the `dgraphon` lines of each `sh` block, in order and
in one empty folder per file. An example that needs a cluster or a user's file is `py` or `bash`.
"""

import doctest
import importlib
import re
import textwrap
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("dgraphon/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def examples(page):
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield language, text
        elif language == "sh":
            lines = (line.strip() for line in text.replace("\\\n", " ").splitlines())
            yield from ((language, line) for line in lines if line.startswith("dgraphon "))


PAGES = [p for p in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if any(examples(p))]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    outcome = doctest.testmod(importlib.import_module(name))
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples(page, shell):
    names = {"__name__": "__main__"}
    for language, text in examples(page):
        if language == "sh":
            shell.run(text.removeprefix("dgraphon ").partition("  #")[0])
        elif text.lstrip().startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
            names.update(session.globs)
        else:
            exec(compile(textwrap.dedent(text), str(page), "exec"), names)
