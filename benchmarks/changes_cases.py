"""Pairs of nights for `benchmarks.changes`: some differ by chance and growth, and some by a change.

Each night is a function of a random generator, so a night that is already analysed is never drawn.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import scipy.sparse as sp

import dgraphon as dg
from benchmarks import latent_cases as other
from tests.support.nights import World, named, pairs_of, rewired, thinned, with_ring

GROWTH = 1.1


@dataclass
class Nights:
    """Any two `quiet` nights should not ring. A change is (night before, night, who changed)."""

    quiet: dict[str, Callable]
    changes: dict[str, tuple[str, Callable, np.ndarray | None]] = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    worlds: tuple | None = None  # before and after the move, if that is between groups


def renumbered(rng, a):
    order = rng.permutation(a.shape[0])
    return a[order][:, order]


def union(a, b):
    return ((a + b) > 0).astype(np.int8)


def of_world(world, rng, fresh):
    """The first night lacks the last nodes. Changes come with growth, and perhaps a fresh draw."""
    n, base = world.n, cache(partial(world.draw, rng.spawn(1)[0]))
    early, p = np.arange(round(n / GROWTH)), 0.3 if world.degree < 100 else 0.8
    ring, movers = (rng.choice(early, size, replace=False) for size in (200, len(early) // 20))
    newcomers, stay = np.arange(len(early), n)[:200], np.flatnonzero(~world.community())

    def after(rng):
        return world.draw(rng) if fresh else base()

    def become(changed, rng):
        who = np.flatnonzero((changed.places != world.places).reshape(n, -1).any(axis=1))
        return changed.draw(rng) if fresh else rewired(base(), changed.draw(rng), who)

    quiet = {
        "first": lambda rng: named(base(), early),
        "more nodes": lambda rng: named(base()),
        "more edges": lambda rng: named(union(base(), thinned(rng, world.draw(rng), 0.09)), early),
        "fresh": world.draw,
        "renumbered": lambda rng: renumbered(rng, after(rng)),
    }
    changes = {
        "ring of new nodes": (lambda rng: with_ring(rng, after(rng), newcomers, p), None),
        "ring of kept nodes": (lambda rng: with_ring(rng, after(rng), ring, p), ring),
        "30% of edges lost": (lambda rng: named(thinned(rng, after(rng), 0.7), early), None),
        "degrees doubled": (lambda rng: named(union(after(rng), world.draw(rng)), early), None),
    }
    worlds = None
    if world.places.max() > 0:
        changes["community deleted"] = lambda rng: named(after(rng), stay), None
        moved = world.moved(rng, movers)
        changes["5% moved"] = partial(become, moved), movers
    if world.places.max() > 0 and world.places.ndim == 1:
        worlds = world, moved
        changes["groups merged"] = lambda rng: become(world.merged(), rng), None
        changes["group split"] = lambda rng: become(world.split(rng), rng), None
    return Nights(quiet, {name: ("first", *change) for name, change in changes.items()}, {}, worlds)


def of_graph(graph, rng, another=None):
    """From one network. Two random parts of its edges stand for fresh draws."""
    n, order = graph.shape[0], rng.permutation(graph.shape[0])
    early, ring = np.sort(order[: round(n / GROWTH)]), order[: min(50, n // 8)]
    movers, swap = order[: n // 20], np.arange(n)
    swap[movers] = np.roll(movers, 1)
    near = sp.csgraph.breadth_first_order(graph, pairs_of(graph)[0, 0])[0][: n // 13]
    wider = sp.block_diag([graph, sp.csr_array((len(ring), len(ring)))]).tocsr()
    p = 0.3 if graph.nnz < 100 * n and len(ring) == 50 else 0.8

    def part(rng, a=graph):
        return thinned(rng, a, 0.6)

    quiet = {
        "whole": lambda rng: graph,
        "fewer nodes": lambda rng: named(graph, early),
        "fewer edges": lambda rng: thinned(rng, graph, 1 / GROWTH),
        "renumbered": partial(renumbered, a=graph),
        "part: one": part,
        "part: another": part,
    }
    if another:
        quiet["another"] = another
    ringed = partial(with_ring, who=ring, p=p)
    changes = {
        "small ring, edges kept": ("fewer edges", partial(ringed, a=graph), ring),
        "small ring, fresh draw": ("part: one", lambda rng: ringed(rng, part(rng)), ring),
        "small ring of new nodes": (
            "whole",
            partial(ringed, a=wider, who=n + np.arange(len(ring))),
            None,
        ),
        "5% swapped, edges kept": ("fewer edges", lambda rng: graph[swap][:, swap], movers),
        "5% swapped, fresh draw": ("part: one", lambda rng: part(rng)[swap][:, swap], movers),
        "region deleted": ("whole", lambda rng: named(graph, np.setdiff1d(order, near)), None),
        "30% of edges lost": ("whole", lambda rng: thinned(rng, graph, 0.7), None),
    }
    if graph.nnz > 100 * n:  # The nodes next to one are then no region.
        del changes["region deleted"]
    return Nights(quiet, changes)


def _world(*args, **kwargs):
    return lambda rng, n, fresh: of_world(World.make(rng, n, *args, **kwargs), rng, fresh)


def _dense(share, most, **kwargs):
    return lambda rng, n, fresh: _world(min(share * n, most), **kwargs)(rng, n, fresh)


def _saved_as(save, **options):
    """Heavy-tailed groups, each night passed through `save` as a table of edges."""

    def family(rng, n, fresh):
        def saved(night):
            def draw(rng):
                graph = night(rng)
                return save(named(graph) if sp.issparse(graph) else graph, rng)

            return draw

        nights = _world(40, 5, 2.5)(rng, n, fresh)
        quiet = {name: saved(night) for name, night in nights.quiet.items()}
        changes = {k: (old, saved(new), who) for k, (old, new, who) in nights.changes.items()}
        return Nights(quiet, changes, options)

    return family


def _arcs(edges, rng):
    turned = (edges.sum(axis=1).to_numpy() % 3 == 0)[:, None]
    return edges.mask(np.tile(turned, 2), edges.to_numpy()[:, ::-1])


def _two_sides(edges, rng):
    edges = edges[edges.sum(axis=1) % 2 == 1]
    return edges.mask(np.tile(edges[["source"]] % 2 == 1, 2), edges.to_numpy()[:, ::-1])


def _drawn(make, *args, alike=True, **kwargs):
    """Unless its draws are `alike` in mean degree, two of them are not a quiet pair."""

    def family(rng, n, fresh):
        def another(rng):
            return make(rng, round(n / 1.05), *args, **kwargs)

        return of_graph(
            sp.csr_array(make(rng, n, *args, **kwargs)), rng, another if alike else None
        )

    return family


def _model(rng, n, name, **options):
    return dg.sample_graph(name, n, seed=int(rng.integers(1 << 30)), **options).to_scipy()


MAIN = {
    "heavy groups": _world(20, 5, 2.5),
    "heavier groups": _world(30, 12, 2.2),
    "sparse groups": _world(8, 5, 2.5),
    "thin groups": _world(12, 5, 2.5),
    "dense groups": _dense(1 / 5, 1000, groups=4),
    "heavy plane": _world(20, exponent=2.5, space=2),
    "dense line": _dense(1 / 6, 500, space=1),
    "heavy random": _world(10, 1, 2.3),
}
OTHERS = {
    "directed": _saved_as(_arcs, directed=True),
    "two-sided": _saved_as(_two_sides, bipartite=True),
    "text ids": _saved_as(
        lambda edges, rng: "n" + edges.sample(frac=1, random_state=rng).astype(str)
    ),
    "sampled": _saved_as(lambda edges, rng: edges, sample=500),
    "plane": _drawn(other.radius, 2, 12),
    "sphere": _drawn(other.radius, 3, 30, "sphere", 0.5),
    "nearest": _drawn(other.nearest, 2, 6),
    "hyperbolic": _drawn(other.hyperbolic, 1, 12, 2.3, 2),
    "hyperbolic plane": _drawn(other.hyperbolic, 2, 20, 2.2, 2),
    "gravity": _drawn(other.gravity, 12, 2.3, 1.5, alike=False),
    "attachment": _drawn(other.attachment, 4),
    "triads": _drawn(other.attachment, 4, 0.7),
    "cliques": _drawn(other.cliques, 6, 2),
    "many groups": _drawn(other.blocks, 40, 14, 0.3, 2.5, True),
    "weak groups": _drawn(other.blocks, 6, 12, 0.55, 2.5, True),
    "tree": _drawn(other.tree),
    "power law": _drawn(_model, "power-law", mean_degree=30, exponent=2.1),
    "dense plane": _drawn(_model, "geometric", latent_dim=2),
    "rough kernel": _drawn(_model, "holder"),
    "product": _drawn(_model, "product"),
}
FAMILIES = MAIN | OTHERS
