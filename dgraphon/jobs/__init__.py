"""The work behind the public functions: sources, analyses, and later questions."""
