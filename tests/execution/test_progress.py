import logging
import re
import time

import numba
import pytest
from dask.utils import key_split
from numba.core import event

import dgraphon as dg
from dgraphon.execution import progress
from dgraphon.execution.compiling import compiling
from dgraphon.execution.forecast import Forecast, Step
from dgraphon.jobs import outlook
from dgraphon.planning.planner import make_plan
from dgraphon.planning.workload import Machines, Workload
from tests.support.processes import until
from tests.support.runs import around

PLANNED = {"structure": 60, "gram": 300, "neighbors": 200, "cover": 100}
STEPS = {
    "structure": {f"structure-{k}": 0.1 for k in range(10)},
    "gram": {"gram-rows": 0.02, "gram-tiles": 0.98},
    "neighbors": {"neighbors-0": 0.5, "neighbors-1": 0.3, "neighbors-2": 0.2},
    "cover": {"cover-0": 0.7, "cover-1": 0.3},
}


@pytest.mark.parametrize("slowness", [0.5, 1, 2])
def test_the_time_left_is_the_whole_jobs_and_learns_the_machines_pace(slowness):
    forecast, now, total = Forecast(), 0.0, slowness * sum(PLANNED.values())
    assert forecast.left(now) is None
    forecast.planned = PLANNED
    assert forecast.left(now) == sum(PLANNED.values())
    for phase, steps in STEPS.items():
        forecast.enter(phase, now)
        for label, share in steps.items():
            forecast.step = step = Step(label, 20, 2, now)
            for _ in range(10):
                now += slowness * PLANNED[phase] * share / 10
                step.done, step.latest = step.done + 2, now
                if slowness == 1 or label == "gram-tiles":
                    margin = 0.03 * total if slowness == 1 else 0.15 * total
                    assert forecast.left(now) == pytest.approx(total - now, abs=margin)
        forecast.step = None
        forecast.leave(now)
        if phase != "structure":
            assert forecast.left(now) == pytest.approx(total - now, rel=0.25)
    assert forecast.left(now) == 0


def test_time_left_stays_above_nothing_in_a_phase_that_overruns():
    forecast = Forecast()
    forecast.planned = {"cover": 1}
    forecast.enter("cover", 0)
    assert forecast.left(100) >= 10


def test_no_short_time_is_promised_while_kernels_are_compiled(caplog):
    def kernel():
        return 1

    with caplog.at_level(logging.INFO, "dgraphon"), progress.watching(False) as job:
        job.expect({"gram": 1})
        with event.install_timer("numba:compile", (compiled := []).append):
            wall, work = time.monotonic(), compiling.clock()
            numba.njit(kernel)()
        assert (time.monotonic() - wall) - (compiling.clock() - work) > compiled[0] / 2
        with progress.phase("gram"):
            assert caplog.messages[-1].endswith("(1 of 1), and compiling code for it")


def test_the_log_names_each_stage_and_gives_the_first_answer_early(graph, caplog):
    with caplog.at_level(logging.INFO, "dgraphon"):
        result = dg.analyze(graph, null=True)
    stages = dict.fromkeys(re.findall(r"([A-Z][a-z ]+) \((\d) of 5\)", caplog.text))
    assert [number for _, number in stages] == list("12345")
    assert not re.search("gram|neighbors|planned to take", "".join(caplog.messages))
    first = f"First answer: {result.summary().headline}"
    assert caplog.text.index("(1 of 5)") < caplog.text.index(first) < caplog.text.index("(2 of 5)")


def test_one_bar_serves_the_whole_job(edges, capsys, monkeypatch):
    import tqdm

    bars, shown, make = [], [], tqdm.tqdm.__init__
    monkeypatch.setattr(tqdm.tqdm, "__init__", lambda *a, **k: bars.append(make(*a, **k)))
    monkeypatch.setattr(progress, "_TICK_SECONDS", 0.01)
    monkeypatch.setattr(progress, "_COMPILING_SECONDS", 0)
    monkeypatch.setattr(progress, "_EARLY_SECONDS", -1)

    def seen(text):
        until(lambda: shown.append(capsys.readouterr().err) or text in "".join(shown))

    with (
        around("structure: done", lambda: seen("%|")),
        around("cover: started", lambda: seen("First answer: The nodes")),
    ):
        dg.analyze(edges, progress=True)
    shares = list(map(int, re.findall(r"(\d+)%\|", "".join(shown) + capsys.readouterr().err)))
    assert len(bars) == 1 and shares == sorted(shares)
    dg.analyze(edges, progress=False)
    assert capsys.readouterr() == ("", "") and len(bars) == 1


def test_a_long_job_says_so_and_names_a_sample_that_is_short(caplog):
    machines = Machines(2, 1, 4 * 10**9)
    for nodes in (5000, 400_000):
        plan = make_plan(Workload.of_density(nodes, nodes, 0.3), machines)
        outlook.announce(plan, False, progress.Progress(False))
    (record,) = caplog.records
    found = re.fullmatch(r"This job is planned to take about .* --sample (\d+) .*", record.message)
    assert record.levelno == logging.WARNING
    assert make_plan(plan.work.sampled(int(found[1])), machines).exact_seconds < 600


def test_dasks_dashboard_can_show_each_title():
    for name in ("structure-modes-3", "gram-tiles", "cover-0-offer-0123456789ab"):
        assert key_split((f"{progress.title(name)}-{'a1' * 16}", 7)) == progress.title(name) != name
