"""The packing test of §5: is the graph's ε-packing number above K?"""

import os
from dataclasses import fields
from typing import Any

from dgraphon.api.analysis import analyze
from dgraphon.api.result import Result, load_result
from dgraphon.errors import InputError, positive, whole
from dgraphon.inference.packing import BOUNDS, PackingTest
from dgraphon.jobs.options import Resources
from dgraphon.jobs.questions import certify_packing
from dgraphon.storage.folder import Folder
from dgraphon.storage.run import is_run

_WHERE_TO_RUN = {"storage_options", *(field.name for field in fields(Resources))}


def packing_test(
    source: Any,
    k: int = 1,
    radius: float = 0.1,
    alpha: float = 0.05,
    rho: float | None = None,
    bound: str = "binomial",
    **options: Any,
) -> PackingTest:
    """Test whether more than `k` points of the latent space are pairwise over `radius` apart.

    `source` is a result, a run, or a graph, which is then analysed with `options`. `rho` is the
    analysis's unless given. The `paper` bound has level 2/n, whatever `alpha` is.

    >>> import dgraphon as dg
    >>> dg.packing_test(dg.sample_graph("blocks", 3000, blocks=2), k=1, radius=0.05).reject
    True
    """
    k, radius, alpha = whole("k", k, 1), positive("radius", radius), positive("alpha", alpha, 1)
    if bound not in BOUNDS:
        raise InputError(f"bound must be one of {', '.join(BOUNDS)}, not {bound!r}.")
    rho = None if rho is None else positive("rho", rho, 1)
    storage = options.get("storage_options")
    if isinstance(source, str | os.PathLike) and is_run(Folder(source, storage)):
        source = load_result(source, storage)
    result = source if isinstance(source, Result) else analyze(source, rho=rho or 1.0, **options)
    for name in sorted(options.keys() - _WHERE_TO_RUN) if result is source else ():
        if options[name] not in (None, result.options.get(name)):
            raise InputError(f"A run is tested as it was analysed, so {name} cannot apply to it.")
    client = options.get("client") or result._client
    return certify_packing(result, result.graph.store, client, k, radius, bound, alpha, rho)
