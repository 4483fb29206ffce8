import dataclasses
import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import dgraphon as dg
from dgraphon.cli.commands import group
from dgraphon.models import MODELS
from dgraphon.readers import ReadOptions

RING = "".join(f"n{k},n{(k + 1) % 12}\n" for k in range(12))


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, env={**os.environ, **environment}
    )


def loaded_by(done):
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"\| +(\w+)", done.stderr.decode("latin-1")))


@pytest.mark.parametrize("arguments", [("-c", "import dgraphon"), ("-m", "dgraphon", "--help")])
def test_import_and_help_load_nothing_heavy(arguments):
    loaded = loaded_by(python("-X", "importtime", *arguments))
    assert "dgraphon" in loaded
    assert not loaded & {"numpy", "numba", "dask", "distributed", "matplotlib", "zarr"}


def test_the_real_process_keeps_its_streams_and_exit_codes(shell, runs):
    Path("ring.csv").write_text(RING)
    done = python("-m", "dgraphon", "analyze", "ring.csv", "--json")
    assert json.loads(done.stdout)["edges"] == 12
    done = python("-m", "dgraphon", "analyze", "no\x1b[2Jsuch.csv")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"such.csv" in done.stderr
    assert b"Traceback" not in done.stderr and b"\x1b" not in done.stderr
    assert python("-m", "dgraphon", "compare", runs / "finite", runs / "resolved").returncode == 1


def test_a_plain_analysis_loads_no_plotting_and_suits_a_terminal_without_unicode(shell):
    shell.run("sample geometric é☃ --nodes 50")
    done = python("-X", "importtime", "-m", "dgraphon", "analyze", "é☃", PYTHONIOENCODING="latin-1")
    assert not loaded_by(done) & {"matplotlib", "pandas"}
    assert b"###" in done.stdout and b"\xe9\\u2603" in done.stdout


def test_json_agrees_with_the_library(shell):
    made = shell.json("sample geometric graph --nodes 300 --seed 3 --delta 0.2 --rho 0.9")
    graph = dg.sample_graph("geometric", 300, seed=3, delta=0.2, rho=0.9)
    assert (made["nodes"], made["edges"], made["dimension"]) == (300, graph.n_edges, 2)
    data = shell.json("analyze graph --radii 0.2,0.1,1.5 --rho 0.9 --null --max-dimension 3")
    result = dg.analyze(graph, [0.1, 0.2, 1.5], 0.9, null=True, max_dimension=3)
    assert data["radii"] == [0.1, 0.2, 1.5]
    assert data["covering_numbers"] == result.covering_numbers.tolist()
    assert data["null_covering_numbers"] == result.null_covering_numbers.tolist()
    assert data["ratios"][2] is None
    assert data["theoretical"] == result.theoretical
    assert data["dimension"] == json.loads(json.dumps(dataclasses.asdict(result.dimension)))


def test_the_summary_gives_the_finding_then_the_files_then_the_curve(shell):
    shell.run("sample geometric graph --nodes 1200")
    text = shell.text("analyze graph -o run --sample 1000 --null --max-dimension 2")
    dimension = dg.load_result("run").dimension
    assert text.startswith("The nodes lie in a space of dimension")
    parts = [
        *("How sure", "Next", "Model", "1,000 random nodes"),
        str(Path("run/report.html").absolute()),
        f"Resolved: Minkowski dimension {dimension.value:.2f} (90% interval",
        dimension.reason,
        "lower bound null model",
        f"noise floor is {dimension.noise_floor:.3g}",
        f"the paper's ratio {dimension.paper:.2f}",
        "theoretical radius",
        "the paper's guarantees",
        f"explains {dimension.degree_share:.0%}",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert Path("run/report.html").is_file()


def test_summaries_count_what_the_reader_met(shell):
    Path("ring.csv").write_text(RING + "n1,n1\nn0,n1\nn0,n1\nn1,n0\n")
    for line in ("ingest ring.csv graph", "analyze graph", "analyze ring.csv"):
        assert "1 self-loop dropped, 2 repeats merged, 1 pair listed both ways" in shell.text(line)
    data = shell.json("ingest ring.csv graph --force")
    assert (data["nodes"], data["edges"], data["repeats"]) == (12, 12, 2)


def test_a_failed_report_does_not_lose_the_run(shell, monkeypatch, caplog):
    Path("ring.csv").write_text(RING)
    monkeypatch.setitem(sys.modules, "dgraphon.api.reports", None)
    data = shell.json("analyze ring.csv -o run")
    assert "report" not in data and "report was not written" in caplog.text
    assert dg.load_result("run").covering_numbers.tolist() == data["covering_numbers"]


def test_a_run_in_an_object_store_gets_its_report(shell):
    import fsspec

    Path("ring.csv").write_text(RING)
    url = f"memory://{Path.cwd().name}/run"
    assert shell.json(f"analyze ring.csv -o {url}")["report"] == f"{url}/report.html"
    with fsspec.open(f"{url}/report.html", "rt", encoding="utf-8") as page:
        assert "Block model at radius" in page.read()


def test_the_packing_test(shell, runs):
    line = f"test {runs / 'resolved'} --radius 0.2"
    expected = dg.packing_test(runs / "resolved", radius=0.2)
    data = shell.json(f"{line} --k 1")
    assert data["reject"] is True and data["packing_number"] == expected.packing_number
    assert data["witnesses"] == expected.witnesses.tolist()
    assert data["packing_numbers"] == expected.packing_numbers.tolist()
    assert shell.text(f"{line} --k 1").startswith("The packing number at radius 0.2 is above 1")
    assert shell.text(f"{line} --k 500").startswith("No evidence that the packing number")
    assert shell.json(f"{line} --bound paper")["level"] == 2 / 1000


def test_plan_describes_a_cluster_without_starting_it(shell):
    line = "plan --nodes 600000 --workers 500 --threads 2 --memory-limit 64GB"
    data = shell.json(line)
    assert data["machines"] == {"workers": 500, "threads": 2, "memory": 64e9, "embedded": False}
    assert data["peak_memory"] == max(stage["peak_memory"] for stage in data["stages"]) < 64e9
    assert data["traffic_bytes"] > data["scratch_bytes"] > 0
    assert "tasks memory scratch traffic time" in shell.text(line)


def test_plan_suggests_a_sample_and_checks_the_disk(shell, monkeypatch):
    # Each plan times the kernel anew, and the two below must agree.
    monkeypatch.setattr("dgraphon.api.plans.measure_rate", lambda: 1e9)
    line = "plan --nodes 10000000 --workers 1 --memory-limit 100TB"
    assert f"--sample {shell.json(line)['suggested_sample']}" in shell.text(line)
    assert "larger disk" in shell.mistake(f"{line} --scratch here")
    shell.run("sample blocks graph --nodes 100 --probabilities '0.9,0.1;0.1,0.5' --sizes 1,2")
    assert shell.json("plan graph --scratch here")["suggested_sample"] is None
    assert not Path("here").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("analyze missing.csv --workers 2", "missing.csv"),
        ("analyze ring.csv --workers 2 --radii 0.1,-1", "positive"),
        ("analyze ring.csv --workers 2 --rho nan", "rho"),
        ("analyze ring.csv --workers 2 --memory-limit lots", "memory_limit"),
        ("analyze ring.csv --workers 2 --format nope", "--format"),
        ("analyze ring.csv --workers 2 -o RUNS/finite", "--force"),
        ("analyze ring.csv --workers 2 --scheduler-file f", "one of"),
        ("analyze ring.csv --scheduler ''", "empty"),
        ("analyze ring.csv --radii 0.1,x", "--radii"),
        ("test ring.csv --workers 2 --k 0", "--k"),
        ("sample sphere graph --nodes 10 --workers 2", "geometric"),
        ("sample product graph --nodes 10 --delta 0.1 --workers 2", "delta"),
        ("plan", "either"),
        ("plan --nodes 100 --threads 4", "--workers"),
        ("report .", "not a dgraphon run"),
        ("compare RUNS/finite", "two runs"),
        ("export RUNS/finite nodes table.xlsx", ".parquet"),
        ("export RUNS/finite nodes table.csv --radius 0.0123", "nearest"),
        ("export RUNS/finite curve table.csv --radius 0.5", "--radius"),
        ("export RUNS/finite curve . --force", "folder"),
        ("demo -o ring.csv", "--force"),
    ],
)
def test_mistakes_are_named_before_any_worker_starts(shell, runs, monkeypatch, line, cause):
    monkeypatch.setitem(sys.modules, "distributed", None)
    Path("ring.csv").write_text(RING)
    assert cause in shell.mistake(line.replace("RUNS", str(runs)))


def test_options_keep_step_with_the_library():
    def options(command):
        return {parameter.name for parameter in group.commands[command].params}

    reader = {field.name for field in dataclasses.fields(ReadOptions)} - {"storage_options"}
    assert all(reader <= options(command) for command in ("analyze", "ingest", "test", "plan"))
    library_only = {"source", "client", "storage_options", "progress", "reader_options"}
    assert inspect.signature(dg.analyze).parameters.keys() - library_only <= options("analyze")
    for name, model in MODELS.items():
        assert name in group.commands["sample"].help
        assert inspect.signature(model).parameters.keys() <= options("sample")


def test_the_reference_names_every_option():
    """Or a page to which it refers does. `--p-in` and `p_in` are one name."""
    docs, names = Path(__file__).parents[2] / "docs", ("reference", "inputs", "models", "comparing")
    pages = [(docs / f"{name}.md").read_text(encoding="utf-8") for name in names]
    words = {x.lstrip("-").replace("-", "_") for x in re.findall(r"[\w-]+", " ".join(pages))}
    for name, command in group.commands.items():
        assert f"dgraphon {name}" in pages[0]
        flags = (flag for p in command.params for flag in (*p.opts, *p.secondary_opts))
        assert {flag.lstrip("-").replace("-", "_") for flag in flags if flag[0] == "-"} <= words
    assert set(dg.__all__) <= words
    for function in filter(inspect.isfunction, (getattr(dg, name) for name in dg.__all__)):
        named = inspect.signature(function).parameters.values()
        assert {p.name for p in named if p.kind is not p.VAR_KEYWORD} <= words
    assert {name for name in (*vars(dg.Result), *vars(dg.Graph)) if name[0] != "_"} - {
        "folder"
    } <= words
