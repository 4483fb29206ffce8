"""Writing measured tables into a page of the manual."""

import sys


def table(header, rows):
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def rewrite(page, sections, on_request=()):
    """Run the sections named on the command line, or all; each fills the markers of its name.

    Those `on_request` run only when named, and are only printed.
    """
    for section in on_request:
        if section.__name__ in sys.argv[1:]:
            print(section(), end="\n\n", flush=True)
    for section in sections:
        name = section.__name__
        if name in sys.argv[1:] or len(sys.argv) == 1:
            print(text := section(), end="\n\n", flush=True)
            start, end = f"<!-- {name} -->\n", f"<!-- end {name} -->"
            old = page.read_text(encoding="utf-8")
            new = f"{old.partition(start)[0]}{start}{text}\n{end}{old.partition(end)[2]}"
            page.write_text(new, encoding="utf-8")
