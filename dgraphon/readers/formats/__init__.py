"""One reader for each kind of source. `registry` says which is called."""
