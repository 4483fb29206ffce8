"""Refit the planner's rates for sparse jobs and for structure, and the constants of the time left.

    python benchmarks/planner_fit.py

Each job runs on one thread, as planned for two, and only processor time counts, so that other load
does not bias the fit. The rates are then tried on shapes that they were not fitted to. It takes
about five minutes; BENCHMARK_INPUTS keeps the graphs and their traces.
"""

import heapq
import itertools
import pickle
import time
from collections import defaultdict
from typing import NamedTuple
from unittest import mock

import numpy as np
import scipy.optimize
import scipy.sparse
from page import table
from sparse_graphs import draw, kept, users_and_items

import dgraphon as dg
from dgraphon.execution import forecast
from dgraphon.execution.threads import Threads
from dgraphon.planning import sparse_costs, structure
from dgraphon.planning.planner import make_plan
from dgraphon.planning.workload import Machines, Rates
from dgraphon.stages.pipeline import workload
from dgraphon.stages.selection import Selection

CORES = 2
MACHINES = Machines(1, CORES, 8 * 10**9, embedded=True)
PHASES = ("structure", "gram", "neighbors", "cover")
# Of a dense graph, only the structure is fitted here.
DENSE_SAMPLE = 64
# A machine may be so much slower than the planner's.
SLOWNESS = (0.6, 1, 1.7, 3)
# The first and third limits keep a job that runs as planned within 3%, whatever suits the others.
FORECAST_LIMITS = {
    "_UNSEEN": (0.01, 0.05),
    "_UNSEEN_LATE": (0.03, 10),
    "_TRUST_SHARE": (0.1, 10),
    "_TRUST_SECONDS": (0.03, 10),
}


def lattice(side):
    line = scipy.sparse.eye_array(side, k=1)
    return dg.open_graph(scipy.sparse.kronsum(line, line))


FITTED = {
    "plane": lambda: draw("sparse-geometric", 15_000),
    "thin plane": lambda: draw("sparse-geometric", 300_000, mean_degree=6),
    "large plane": lambda: draw("sparse-geometric", 1_000_000),
    "thick plane": lambda: draw("sparse-geometric", 50_000, mean_degree=200),
    "random": lambda: draw("erdos-renyi", 15_000, p=0.006),
    "large random": lambda: draw("erdos-renyi", 400_000, p=2e-5),
    "blocks with hubs": lambda: draw("degree-blocks", 20_000, exponent=2.6, mean_degree=30),
    "blocks": lambda: draw("degree-blocks", 200_000),
    "hyperbolic": lambda: draw("hyperbolic", 200_000),
    "power law": lambda: draw("power-law", 100_000, exponent=2.6, mean_degree=4),
    "users and items": lambda: users_and_items(30_000),
    "small dense plane": lambda: draw("geometric", 1500, latent_dim=2),
    "dense blocks": lambda: draw("blocks", 6000, blocks=5),
    "dense plane": lambda: draw("geometric", 20_000, latent_dim=2),
    "dense random": lambda: draw("erdos-renyi", 25_000, p=0.3),
}
OTHERS = {
    "four dimensions": lambda: draw("sparse-geometric", 100_000, latent_dim=4, mean_degree=30),
    "lattice": lambda: lattice(600),
    "hyperbolic, exponent 2.3": lambda: draw("hyperbolic", 40_000, exponent=2.3),
    "blocks of low degree": lambda: draw("degree-blocks", 200_000, exponent=4, mean_degree=6),
    "power law of degree 10": lambda: draw("power-law", 50_000, exponent=2.5, mean_degree=10),
    "random of degree 45": lambda: draw("erdos-renyi", 30_000, p=0.0015),
    "users of many items": lambda: users_and_items(60_000, 20_000),
    "line": lambda: draw("sparse-geometric", 150_000, latent_dim=1, mean_degree=40),
    "dense cube": lambda: draw("gaussian", 10_000, latent_dim=3),
}


class Step(NamedTuple):
    label: str
    before: float  # seconds in the driver
    tasks: list[float]

    @property
    def ends(self):
        """When each task would end, if the cores took them in turn."""
        free, ends = [0.0] * CORES, []
        for seconds in self.tasks:
            ends.append(free[0] + seconds)
            heapq.heapreplace(free, ends[-1])
        return sorted(ends) or [0.0]

    @property
    def phase(self):
        return self.label.partition("-")[0]


def trace(graph):
    steps, clock = [], [time.process_time()]

    def lap():
        clock.append(time.process_time())
        return clock[-1] - clock[-2]

    def run(_, function, items, label):
        steps.append(step := Step(label if label != "tidy" else steps[-1].label, lap(), []))
        for item in items:
            result = function(item)
            step.tasks.append(lap())
            yield item, result

    def start(self, *_):
        self.machines = MACHINES

    sample = None if graph.store.layout == "lists" else DENSE_SAMPLE
    with mock.patch.multiple(Threads, __init__=start, __call__=run):
        dg.analyze(graph, sample=sample, progress=False)
    steps.append(Step("cover-end", lap(), []))
    return [step for step in steps if step.phase == "structure" or not sample]


def measure(name, make):
    """The job's sizes, and its steps."""
    graph = make()
    path = kept(
        f"trace-{name}", lambda path: path.write_bytes(pickle.dumps(list(map(tuple, trace(graph)))))
    )
    steps = [Step(*step) for step in pickle.loads(path.read_bytes())]
    return workload(graph.store, Selection.of(graph.store)), steps


def seconds(steps):
    """By phase: what the cores share, and the rest of the time that they would take."""
    found = defaultdict(lambda: np.zeros(2))
    for step in steps:
        shared = sum(step.tasks) if len(step.tasks) > 1 else 0
        found[step.phase] += shared, step.before + step.ends[-1] - shared / CORES
    return found


def fit(sizes, spent):
    """The rates that err least, as a share of each phase's whole time."""
    sizes, spent = np.array(sizes, float), np.array(spent)
    scaled, whole = sizes / sizes.max(axis=0), spent @ [1 / CORES, 1]

    def rates(target):
        def errors(found):
            return np.log((scaled @ found + rest) / (target + rest))

        # An error counts as far as it shows in the phase, or in a tenth of a second.
        rest = whole - target + 0.1
        start = np.full(scaled.shape[1], np.median(target) + 0.01)
        found = scipy.optimize.least_squares(errors, start, bounds=(0, np.inf), method="dogbox").x
        return found * (found > 1e-3) / sizes.max(axis=0)

    pair = CORES * rates(spent[:, 0] / CORES), rates(spent[:, 1])
    return Rates(*(tuple(float(f"{rate:.2g}") for rate in some) for some in pair))


def refit_rates(jobs):
    samples = defaultdict(list)
    for work, steps in jobs:
        spent = seconds(steps)
        kind, sizes = structure.sizes(work.stored_nodes, *work.whole)
        samples[kind].append((sizes, spent["structure"]))
        if any(step.label == "gram-order" for step in steps):
            for phase in sparse_costs.RATES:
                samples[phase].append((sparse_costs.sizes(work), spent[phase]))
    for rates in (structure.RATES, sparse_costs.RATES):
        for name in rates:
            rates[name] = fit(*zip(*samples[name], strict=True))
            print(f'"{name}": {rates[name]!r},')


def planned(work, steps):
    plan, phases = make_plan(work, MACHINES), {step.phase for step in steps}
    return {stage.name: plan.stage_seconds(stage) for stage in plan.stages if stage.name in phases}


def forecast_error(work, steps, slowness):
    """The mean factor, as a logarithm, by which the time left errs over a job."""
    total = slowness * sum(step.before + step.ends[-1] for step in steps)
    state, now, errors = forecast.Forecast(), 0.0, []
    state.planned, ticks = planned(work, steps), list(np.linspace(0.02, 0.98, 25) * total)

    def wait(until):
        while ticks and ticks[0] <= until:
            # Nobody minds an error of a second, or of a few hundredths of the job.
            tick, slack = ticks.pop(0), 1 + total / 30
            errors.append(np.log((state.left(tick) + slack) / (total - tick + slack)))
        return until

    for phase, some in itertools.groupby(steps, lambda step: step.phase):
        state.enter(phase, now)
        for step in some:
            now = start = wait(now + slowness * step.before)
            state.step = forecast.Step(step.label, len(step.tasks), CORES, start)
            for end in step.ends:
                now = state.step.latest = wait(start + slowness * end)
                state.step.done += 1
            state.step = None
        state.leave(now)
    return np.mean(np.abs(errors))


def refit_forecast(jobs):
    def error(logarithms):
        vars(forecast).update(zip(names, np.exp(logarithms), strict=True))
        return np.mean([forecast_error(*job, slow) for job in jobs for slow in SLOWNESS])

    names, bounds = list(FORECAST_LIMITS), np.log(list(FORECAST_LIMITS.values()))
    start = np.log([vars(forecast)[name] for name in names]).clip(*bounds.T)
    before = error(start)
    best = scipy.optimize.minimize(
        error, start, method="Powell", bounds=bounds, options={"xtol": 0.1, "ftol": 0.01}
    )
    print(", ".join(f"{name} = {x:.2g}" for name, x in zip(names, np.exp(best.x), strict=True)))
    print(f"The time left errs by {np.exp(error(best.x)):.2f}×, and did by {np.exp(before):.2f}×.")


def report(jobs):
    rows = []
    for name, (work, steps) in jobs.items():
        taken = {phase: pair @ [1 / CORES, 1] for phase, pair in seconds(steps).items()}
        plan = planned(work, steps)
        pairs = [f"{taken[p]:.1f} / {plan[p]:.1f}" if p in plan else "" for p in PHASES]
        ratio, left = sum(taken.values()) / sum(plan.values()), forecast_error(work, steps, 1)
        rows.append([name, *pairs, f"{ratio:.2f}", f"{np.exp(left):.2f}"])
    print(table(["Taken / planned", *PHASES, "Ratio", "Time left errs by"], rows))


if __name__ == "__main__":
    # This loads the kernels.
    for model in ("hyperbolic", "geometric"):
        trace(draw(model, 9000))
    with mock.patch.object(structure, "_LOCAL_NODES", 0):
        trace(draw("sparse-geometric", 45_000))
    fitted, others = (
        {name: measure(name, make) for name, make in x.items()} for x in (FITTED, OTHERS)
    )
    refit_rates(fitted.values())
    refit_forecast(list(fitted.values()))
    report(fitted)
    report(others)
