import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import dgraphon as dg
from dgraphon.inference.agreement import agreement
from dgraphon.readers import ReadOptions
from dgraphon.readers.attributes import amounts, node_attributes

IDS = np.array(["007", "7", "NA", "é b"], object)
ROWS = [("é b", "x"), ("7", "NA"), ("gone", "y"), ("007", "z")]
FILES = {
    "plain.csv": "id,kind\n" + "".join(f"{a},{b}\n" for a, b in ROWS),
    "excel.csv": "\ufeffkind;gene\r\n" + "".join(f"{b};{a}\r\n" for a, b in ROWS),
    "headless.txt": "".join(f"{a}\t{b}\n" for a, b in ROWS),
    "r.txt": '"kind"\n' + "".join(f'"{a}" "{b}"\n' for a, b in ROWS),
    "pandas.csv": ",name,kind\n" + "".join(f"{k + 5},{a},{b}\n" for k, (a, b) in enumerate(ROWS)),
    "titled.csv": "Wave 2\n\n,,\nwho,kind,\n"
    + "".join(f"{a},{b},\n" for a, b in ROWS[2:] + ROWS[:2]),
    "mac.csv": "id,kind\r" + "".join(f"{a},{b}\r" for a, b in ROWS).replace("é", "e\u0301"),
    "twice.csv.gz": "id, kind\n" + "".join(f"{a}, {b}\n" for a, b in ROWS * 2),
}


@pytest.mark.parametrize("name", [*FILES, "table.parquet", "table.xlsx", "frame"])
def test_a_table_is_joined_by_id_however_it_was_saved(name, tmp_path):
    source, frame = tmp_path / name, pd.DataFrame(ROWS, columns=["who", "kind"]).set_index("who")
    if name in FILES:
        source.write_bytes((gzip.compress if name.endswith("gz") else bytes)(FILES[name].encode()))
    elif name != "frame":
        (frame.to_excel if name.endswith("xlsx") else frame.to_parquet)(source)
    found = node_attributes(frame if name == "frame" else source, IDS)
    assert found.fillna("-").to_numpy().tolist() == [["z"], ["NA"], ["-"], ["x"]]


def test_a_table_in_another_encoding_is_read_once_that_is_named(tmp_path):
    (tmp_path / "nodes.txt").write_text(FILES["headless.txt"], "utf-16")
    found = node_attributes(tmp_path / "nodes.txt", IDS, options=ReadOptions(encoding="utf-16"))
    assert found.loc["é b"].tolist() == ["x"]


def test_numbers_in_a_header_or_with_a_decimal_comma_are_not_mistaken(tmp_path):
    (tmp_path / "nodes.csv").write_text("gene;2;size\n2;0;1,5\n0;0;\n1;1;-3\n")
    found = node_attributes(tmp_path / "nodes.csv", np.arange(3)).fillna("-")
    assert found.to_dict("list") == {"2": ["0", "1", "0"], "size": ["-", "-3", "1,5"]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "1,234", None, "n/a", "-3"], [1.5, 1.234, np.nan, np.nan, -3]),
        (["987", "1,234", "2,273.9", "#DIV/0!"], [987, 1234, 2273.9, np.nan]),
        (["1", "2", "many"], None),
    ],
)
def test_amounts_are_read_as_spreadsheets_write_them(cells, values):
    np.testing.assert_equal(amounts(pd.Series(cells, dtype="string")), values and np.array(values))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"a,b\n0,1\n1,2\n2,0\n", "--id-column"),
        (b"id,b\n0,x\n0,y\n", "differ for the id '0'"),
        (b"id,b\nu,x\n", "holds ids of the nodes"),
        (b"id,b\n0,x\n1,y,z\n2,x\n", "more cells"),
        (b"id\n0\n", "only ids"),
        (b"id,b\n0,\xe9\n", "--encoding"),
        (b"", "empty"),
        (b'id,b\n0,"x\n1,y\n', "quotation mark"),
        (None, "No such file"),
    ],
)
def test_a_table_that_cannot_be_joined_says_why(content, words, tmp_path):
    if content is not None:
        (tmp_path / "nodes.csv").write_bytes(content)
    with pytest.raises(dg.InputError, match=words):
        node_attributes(tmp_path / "nodes.csv", np.arange(3))


@pytest.mark.parametrize("classes", [2, 40])
def test_agreement_is_adjusted_mutual_information(classes):
    rng = np.random.default_rng(0)
    first, noise = rng.integers(5, size=500), rng.integers(classes, size=500)
    for second in (first % 2, np.where(rng.random(500) < 0.6, first, noise), noise):
        score, beyond_chance = agreement(first, second)
        expected = adjusted_mutual_info_score(first, second, average_method="min")
        assert score == pytest.approx(max(expected, 0), abs=0.01)
        assert beyond_chance == (second is not noise)
    assert agreement(first, np.full(500, -1)) == agreement(first * 0, first) == (0, False)


def test_the_command_says_which_columns_the_groups_follow(shell, runs, unpack):
    rng, kind = np.random.default_rng(0), dg.sample_graph("blocks", 2000).latent.ravel()
    table = {
        "row": rng.permutation(2000),
        "who": np.arange(2000),
        "coin": rng.choice(["heads", "tails"], 2000),
        "height": np.where(rng.random(2000) < 0.1, np.nan, kind + rng.normal(0, 0.5, 2000)),
        "kind": np.where(kind, "fish", "fowl"),
        "name": [f"no. {k}" for k in range(2000)],
    }
    pd.DataFrame(table).sample(1500, random_state=0).to_csv("nodes.csv", index=False, na_rep="NA")
    line = f"report {runs / 'finite'} -o page.html --force --metadata nodes.csv"
    assert "--id-column" in shell.mistake(line) and not Path("page.html").exists()
    said = shell.text(f"{line} --id-column who")
    assert said.startswith('The groups follow "kind" closely, "height" partly The table describes')
    data = shell.json(f"{line} --id-column who")
    assert data["matched"] == 1500 and data["metadata"][0]["agreement"] == pytest.approx(1)
    page = unpack("page.html")
    assert "fish (100%)" in page.html and page.map["names"].count("no. ") == 1500
    colourings = {c["name"]: c["ordered"] for c in page.map["colourings"]}
    assert colourings == {"group": False, "kind": False, "height": True, "coin": False, "row": True}


def test_the_karate_club_splits_as_it_did(tmp_path, unpack):
    club = nx.karate_club_graph()
    members = pd.DataFrame.from_dict(dict(club.nodes), orient="index").rename_axis("member")
    result = dg.analyze(club)
    page = unpack(dg.write_report(result, tmp_path / "page.html", metadata=members))
    assert page.map["colourings"][1]["classes"] == ["Mr. Hi", "Officer"]
    assert agreement(result.groups(2), members["club"].factorize()[0]).score > 0.6
