"""The templates of pages, in which a user's text always stays text."""

import jinja2

from dgraphon.display import text


def environment(package: str) -> jinja2.Environment:
    """For the templates that lie in this package's folder."""
    found = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if hasattr(value, "__html__") else text.printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters.update(table=text.table_html, facts=text.facts_html, count=text.count)
    return found
