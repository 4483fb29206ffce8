"""Text as blocks of lines, and blocks as the columns of a table."""
