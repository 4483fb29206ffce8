"""Running tasks on Dask, with progress and resume."""
