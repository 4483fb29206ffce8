"""Measure how complex a network is: neighbourhood distances, covering numbers and dimension."""

import importlib
from typing import TYPE_CHECKING, Any

from dgraphon.errors import ClusterError, DamagedError, DgraphonError, InputError, ResourceError
from dgraphon.version import __version__

if TYPE_CHECKING:
    from dgraphon.api.analysis import analyze
    from dgraphon.api.comparison import compare
    from dgraphon.api.exports import write_report, write_table
    from dgraphon.api.graph import Graph, open_graph, sample_graph
    from dgraphon.api.nightly import nightly
    from dgraphon.api.packing import packing_test
    from dgraphon.api.plans import plan
    from dgraphon.api.result import Result, load_result
    from dgraphon.models import Model

# Loaded on first use, so that importing the package loads neither numba nor Dask.
_HOMES = {
    "Graph": "api.graph",
    "Model": "models",
    "Result": "api.result",
    "analyze": "api.analysis",
    "compare": "api.comparison",
    "load_result": "api.result",
    "nightly": "api.nightly",
    "open_graph": "api.graph",
    "packing_test": "api.packing",
    "plan": "api.plans",
    "sample_graph": "api.graph",
    "write_report": "api.exports",
    "write_table": "api.exports",
}
__all__ = [
    "ClusterError",
    "DamagedError",
    "DgraphonError",
    "Graph",
    "InputError",
    "Model",
    "ResourceError",
    "Result",
    "__version__",
    "analyze",
    "compare",
    "load_result",
    "nightly",
    "open_graph",
    "packing_test",
    "plan",
    "sample_graph",
    "write_report",
    "write_table",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dgraphon' has no attribute {name!r}")
    return getattr(importlib.import_module(f"dgraphon.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
