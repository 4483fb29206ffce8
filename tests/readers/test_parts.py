"""Sources in several files, and files that change or fail while they are read."""

import http.server
import threading
from functools import partial

import fsspec
import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFile

import dgraphon as dg
from dgraphon.errors import ClusterError, InputError
from dgraphon.readers import parts


@pytest.fixture
def memory():
    system = fsspec.filesystem("memory")
    yield system
    system.rm("/parts", recursive=True)


def test_parts_by_glob_and_url(read, memory):
    for k, rows in enumerate([b"", b"1,2\n2,3\n", b"", b"3,4\n4,1"]):
        memory.pipe(f"/parts/edges-{k}.csv", b"source,target\n" + rows)
    memory.pipe({"/parts/_SUCCESS": b"x", "/parts/README.md": b"About"})
    assert read("memory://parts").pairs == {"12", "23", "34", "14"}
    memory.pipe("/parts/nodes.csv", b"id,group\n1,5\n")
    assert read("memory://parts/edges-*.csv").pairs == {"12", "23", "34", "14"}
    with pytest.raises(InputError, match="different kinds"):
        read("memory://parts")
    with pytest.raises(InputError, match=r"nodes\.csv has the header"):
        read("memory://parts/*.csv")


def test_no_part_is_skipped_for_its_name(read, memory):
    memory.pipe({"/parts/a.csv": b"1,2\n2,3\n", "/parts/licensees.csv": b"3,4\n"})
    memory.pipe({"/parts/readme_links.csv": b"4,5\n", "/parts/_extra.csv": b"5,6\n"})
    assert read("memory://parts/*.csv").pairs == {"12", "23", "34", "45", "56"}
    folder = read("memory://parts")
    assert folder.pairs == {"12", "23", "34", "45"}
    assert "_extra.csv was skipped" in folder.info["notes"][0]


def test_a_run_kept_among_the_parts_is_no_part(tmp_path):
    (tmp_path / "later").mkdir()
    for k, name in enumerate(["a.csv", "later/b.csv"]):
        (tmp_path / name).write_text("".join(f"{k},{v}\n" for v in range(2, 9)))
    for name in ("run", "run", "later/run"):
        assert dg.analyze(tmp_path, output=tmp_path / name, force=True).graph.n_edges == 14
    assert dg.open_graph(tmp_path, store=tmp_path / "store").n_edges == 14


def test_hive_partitions_are_columns_and_a_logged_table_is_refused(read, tmp_path):
    frame = pd.DataFrame({"source": ["007", "a/b", "a/b"], "target": ["a/b", "c", "7x"]})
    frame.to_parquet(tmp_path / "table", partition_cols=["source"])
    for source in (tmp_path / "table", tmp_path / "table/*/*.parquet"):
        assert read(source).edges == set(map(frozenset, frame.to_numpy()))
    (tmp_path / "table/_delta_log").mkdir()
    (tmp_path / "table/_delta_log/0.json").write_text("{}")
    for source in ("table", "table/*/*.parquet", "table/source=007"):
        with pytest.raises(InputError, match="Delta Lake"):
            read(tmp_path / source)


@pytest.fixture
def once_found(monkeypatch):
    def once_found(change):
        find = parts.find
        monkeypatch.setattr(parts, "find", lambda *given: (find(*given), change())[0])

    return once_found


@pytest.mark.parametrize(
    ("before", "added", "ids"),
    [("3,4\n", "8,9\n", "1 2 3 4"), ("3,4", "\n8,9\n", "1 2 3 4"), ("3,4", "5\n8,9\n", "1 2 3")],
)
def test_a_growing_file_is_read_as_it_was(read_text, tmp_path, once_found, before, added, ids):
    once_found(lambda: (tmp_path / "graph.txt").write_text("1,2\n2,3\n" + before + added))
    assert read_text("1,2\n2,3\n" + before).ids == ids.split()


@pytest.mark.parametrize("new", ["5,6\n6,7\n7,8\n", "5,6\n"])
def test_a_part_that_is_replaced_is_refused(read, tmp_path, once_found, new):
    (tmp_path / "a.csv").write_text("1,2\n2,3\n")
    (tmp_path / "b.csv").write_text("3,4\n4,5\n")
    once_found(lambda: (tmp_path / "b.csv").write_text(new))
    with pytest.raises(InputError, match=r"b\.csv was replaced"):
        read(tmp_path / "*.csv")


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_a_failing_store_is_not_blamed_on_the_file(read, memory, monkeypatch, name):
    frame, url = pd.DataFrame({"from": [1, 2], "to": [2, 3]}), f"memory://parts/{name}"
    frame.to_parquet(url) if name.endswith("parquet") else frame.to_csv(url)
    reads = iter([MemoryFile.readinto])

    def unavailable(*given):
        raise OSError(16, "Service Unavailable")

    monkeypatch.setattr(MemoryFile, "readinto", lambda *x: next(reads, unavailable)(*x))
    with pytest.raises(ClusterError, match="Try again"):
        read(url)


def test_a_web_server_and_a_chained_url(read, tmp_path):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(503) if "busy" in self.path else super().send_head()

        def log_message(self, *given):
            pass

    pytest.importorskip("aiohttp")
    frame = pd.DataFrame({"from": list("ab"), "to": list("bc")})
    for name in ("a.csv.gz", "a.csv.zip"):
        frame.to_csv(tmp_path / name, index=False)
    assert read(f"zip://a.csv::{tmp_path}/a.csv.zip").pairs == {"ab", "bc"}
    with http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert read(f"{url}/a.csv.gz").pairs == read(f"{url}/a.csv.zip").pairs == {"ab", "bc"}
        with pytest.raises(ClusterError, match="status 503"):
            read(f"{url}/busy.csv")
        with pytest.raises(InputError, match="No such file"):
            read(f"{url}/none.csv")
        server.shutdown()
