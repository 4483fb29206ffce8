"""One self-contained HTML page about a result. Python prepares the data, and Plotly draws it."""
