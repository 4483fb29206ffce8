"""Delimited edge lists as people save them: the right graph, or the cause."""

import numpy as np
import pytest

from dgraphon.errors import InputError
from dgraphon.readers.text import blocks

NUMBERS = "1,2\n2,3\n3,1\n3,4\n4,10\n"
NAMES = "oak,elm\nelm,ash\nash,oak\nash,yew\nyew,fir\n"


def edges(text):
    return {frozenset(row.split(",")) for row in text.splitlines()}


def each(text, form):
    return "".join(form.format(*row.split(","), k=k) + "\n" for k, row in enumerate(text.split()))


FORMS = {
    "plain": lambda t: t,
    "tabs": lambda t: t.replace(",", "\t"),
    "semicolons": lambda t: t.replace(",", ";"),
    "bars": lambda t: t.replace(",", "|"),
    "aligned": lambda t: each(t, "  {:>6}   {:>6} "),
    "padded": lambda t: each(t, "{} , {} "),
    "quoted": lambda t: each(t, '"{}","{}"'),
    "quoted and padded": lambda t: each(t, '"{}" , "{}" '),
    "windows": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    "old mac": lambda t: t.replace("\n", "\r"),
    "no last newline": str.strip,
    "blank rows": lambda t: "\n" + t.replace("\n", "\n\n,\n  \n"),
    "comments": lambda t: '# a "note, b\n#made today\n' + t.replace("\n", "\n% more, words\n"),
    "header": lambda t: "Source,Target\n" + t,
    "numbered header": lambda t: "person1,person2\n" + t,
    "commented header": lambda t: "#source,target\n" + t,
    "header again": lambda t: "from,to\n" + t + "from,to\n" + t,
    "title": lambda t: "Survey of 2020\n\n" + t,
    "titles and header": lambda t: "Survey,\nExported,2020-01-01\n\nfrom,to\n" + t,
    "title above spaces": lambda t: "My small network\nfrom to\n" + t.replace(",", " "),
    "sep line": lambda t: "sep=;\nfrom;to\n" + t.replace(",", ";"),
    "trailing delimiter": lambda t: "from,to\n" + each(t, "{},{},"),
    "leading delimiter": lambda t: each(t, ",{},{}"),
    "weights": lambda t: each(t, "{} {} 0.5"),
    "decimal commas": lambda t: each(t, "{};{};0,5"),
    "decimal commas and spaces": lambda t: each(t, "{} {} 0,5"),
    "weight first": lambda t: "weight,a,b\n" + each(t, "7,{},{}"),
    "tags": lambda t: "from,to,tags\n" + each(t, "{},{},x;y"),
    "units": lambda t: "from,to\n(id),(id)\n---,---\n" + t,
    "letters": lambda t: "w,u,v\n" + each(t, "7,{},{}"),
    "pandas index": lambda t: ",bank1,bank2\n" + each(t, "{k},{},{}"),
    "pandas defaults": lambda t: ",0,1\n" + each(t, "{k},{},{}"),
    "gephi": lambda t: "Source,Target,Type,Id,Label,Weight\n" + each(t, "{},{},Directed,{k},,1"),
    "time from zero": lambda t: "a,b,time\n" + each(t, "{},{},{k}"),
    "named time first": lambda t: "time,i,j\n" + each(t, "{k},{},{}"),
    "dates first": lambda t: each(t, "2020-01-0{k} 10:00,{},{}"),
    "attributes": lambda t: "from,km,to,from_type,to_type\n" + each(t, "{},9,{},x,y"),
    "two header rows": lambda t: "Who,,Size\nbank1,bank2,score\n" + each(t, "{},{},2"),
    "title with a comma": lambda t: "Friends, as of 2020\nsource,target\n" + t,
    "notes over lines": lambda t: "from,to,note\n" + each(t, '{},{},"x,\ny"'),
    "networkx": lambda t: each(t, "{} {} {{}}"),
    "networkx data": lambda t: each(t, "{} {} {{'weight': 2, 'kind': 'a b'}}"),
    "trailing comments": lambda t: each(t, "{} {} # seen, twice"),
}


@pytest.fixture(params=["whole", "in blocks"])
def block_size(request, monkeypatch):
    """Small blocks send most rows through the fast parser."""
    if request.param == "in blocks":
        monkeypatch.setattr(blocks, "FIRST_BYTES", 90)
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 40)
    return request.param


@pytest.mark.parametrize("clean", [NUMBERS, NAMES], ids=["numbers", "names"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_graph(read_text, block_size, clean, form):
    graph = read_text(FORMS[form](clean if block_size == "whole" else clean * 4))
    assert (graph.n, graph.edges) == (5, edges(clean))


@pytest.mark.parametrize(
    "ids",
    [
        ["-3", "0", "007", "7", "10", "9223372036854775819", "9223372036854775820"],
        ["2.0e+00", "3.0e+00", "1.0e+01"],
        ["+7", "7", "8", "4000000000"],
        ["007", "1.0", "1e3", "7", "NA", "NaN", "None", "null"],
        ["C", "C#", "Zoë", "a'b", "東京"],
        ["#java", "#python", "#rust", "go"],
    ],
)
def test_ids_are_names_in_order(read_text, block_size, ids):
    ring = "".join(f"{ids[k - 1]},{ids[k]}\n" for k in reversed(range(len(ids))))
    graph = read_text(ring * 5)
    assert (graph.ids, graph.edges) == (ids, edges(ring))


def test_names_may_hold_spaces_and_delimiters(read_text):
    names = ["Lee, Ann", "Ray, Bob", 'Sue "Q"']
    quoted = '"Lee, Ann"{0}"Ray, Bob"\n"Ray, Bob"{0}"Sue ""Q"""\n'
    for delimiter in ", ;\t":
        assert read_text(quoted.format(delimiter)).ids == names
    assert read_text("Lee, Ann\tRay, Bob\nRay, Bob\tSue\n").ids == [*names[:2], "Sue"]
    assert read_text("Node 1,Node 2\nNode 2,Node 3\n").ids == ["Node 1", "Node 2", "Node 3"]
    assert read_text("sp|A sp|B\nsp|B sp|C\n").ids == ["sp|A", "sp|B", "sp|C"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "cp1252", "utf-8-sig"])
def test_the_encoding_is_the_one_given(read_text, block_size, encoding):
    names = NAMES.replace("oak", "Zoë")
    text = ("from,to\n" + names * 4).replace("\n", "\r\n")
    assert read_text(text.encode(encoding), encoding=encoding).edges == edges(names)
    pajek = '*Vertices 3\n1 "Zoë"\n*Edges\n1 2\n'.encode(encoding)
    assert read_text(pajek, encoding=encoding).ids == ["Zoë", "2", "3"]
    xml = '<graphml><graph><node id="é"/><node id="b"/><node id="c"/></graph></graphml>'
    assert read_text(xml.encode(encoding), encoding=encoding).ids == list("ébc")


def test_one_accent_stored_in_two_ways_is_one_node(read_text):
    text = "Zo\u00eb,oak\noak,elm\nelm,Zoe\u0308\n"
    assert read_text(text).ids == ["Zo\u00eb", "elm", "oak"]
    assert read_text(text, ids="text").n == 4


def test_the_rules_are_counted(read_text):
    graph = read_text("a,b,1\nb,a,2\na,b,1\nc,c,1\nc,c,1\nb,c,4\nc,d,0\n", columns="1,2,3")
    assert (graph.ids, graph.edges) == (["a", "b", "c", "d"], edges("a,b\nb,c"))
    counts = {"self_loops": 1, "self_loop_records": 2, "repeats": 1, "zero_weights": 1}
    assert graph.info.items() >= {**counts, "one_way": 1, "both_ways": 1}.items()


def test_threshold_keeps_what_is_above_it(read_text):
    graph = read_text("from,to,r\na,b,0.9\nb,c,0.5\nc,d,-0.7\nd,a,0.6\n", threshold=0.5)
    assert (graph.n, graph.edges, graph.info["below_threshold"]) == (4, edges("a,b\na,d"), 2)


@pytest.mark.parametrize("columns", ["x,y,z", "2,3,4", ["X", 3, "z"]])
def test_columns_by_name_or_position(read_text, columns):
    text = "from,x,y,z,to\np,a,b,1,q\nq,b,c,1,r\nr,c,d,0,p\n"
    assert read_text(text, columns=columns).edges == edges("a,b\nb,c")


def test_options_settle_doubts(read_text):
    assert read_text("boss,staff\n" + NAMES, header=True).n == 5
    assert read_text("boss,staff\n" + NAMES, header=False).n == 7
    assert read_text(NAMES + "#oak,bay\n", comments=True).n == 5
    assert read_text(NAMES + "#oak,bay\n", comments=False).n == 7
    assert read_text(NAMES.replace(",", ":"), delimiter=":").edges == edges(NAMES)
    assert read_text(each(NAMES, "{},{},-1"), columns="1,2,none").edges == edges(NAMES)
    assert read_text("1 2 1\n2 3 1\n3 4 1\n", format="edgelist").n == 4


@pytest.mark.parametrize(
    ("start", "step"), [(1_600_000_000, 20), (31220, 20), (0, 1), (0, 0.05), (0.5, 0.25)]
)
@pytest.mark.parametrize("n", [30, 3000])
def test_a_contact_log_is_read_right_or_refused(read_text, start, step, n):
    rng = np.random.default_rng(0)
    pairs = [rng.choice(n, 2, replace=False) for _ in range(600)]
    times = (start + step * k if step != 0.05 else k // 20 for k in range(600))
    text = "".join(f"{t} {u} {v}\n" for t, (u, v) in zip(times, pairs, strict=True))
    expected = {frozenset(map(str, pair)) for pair in pairs}
    try:
        assert read_text(text).edges == expected
    except InputError as error:
        assert "--columns 2,3" in str(error)
    assert read_text(text, columns="2,3").edges == expected


def test_a_log_out_of_order_whose_times_look_like_ids_is_refused(read_text):
    rng = np.random.default_rng(3)
    rows = [(rng.integers(30), *rng.choice(30, 2, replace=False)) for _ in range(600)]
    with pytest.raises(InputError, match="--columns 2,3"):
        read_text("".join(f"{t} {u} {v}\n" for t, u, v in rows))


@pytest.mark.parametrize("top", [3, 20, 40, 1000])
@pytest.mark.parametrize("n", [30, 3000])
def test_whole_weights_are_not_taken_for_ids(read_text, top, n):
    rng = np.random.default_rng(1)
    pairs = sorted({tuple(sorted(rng.choice(n, 2, replace=False))) for _ in range(200)})
    text = "".join(f"{u} {v} {rng.integers(1, top)}\n" for u, v in pairs)
    assert read_text(text).edges == {frozenset(map(str, pair)) for pair in pairs}


WEIGHTED = "from,to,weight\n" + each(NAMES * 4, "{},{},1")
FAULTS = [
    ("", "empty"),
    ("# only\n", "empty"),
    ("source,target\n", "only a header"),
    ("a,b\nb,a\n", "at least 3"),
    ("oak\nelm\nash\n", "--delimiter"),
    (NAMES * 4 + "oak,\n", "blank at line 21"),
    (NAMES * 4 + ",oak\n" + NAMES, "blank at line 21"),
    ("oak,\n" + NAMES, "blank at line 1"),
    ("bay,\n" + NAMES, "blank at line 1"),
    ("7\n" + NUMBERS.replace(",", " "), "line 1"),
    (NUMBERS * 5 + "4", "line 26.*truncated"),
    (NAMES * 4 + "Lee, Ann,oak\n", "line 21.*quotes"),
    ("1 2 3 4\n2 3\n3 4 5\n4 5\n5 1\n", "cell"),
    (WEIGHTED + "a,b,nan\n", "line 22.*NaN"),
    (WEIGHTED + "a,b,inf\n", "line 22.*infinite"),
    (WEIGHTED + "a,b,-2\n", "line 22.*negative.*--threshold"),
    (WEIGHTED + "a,b,\n", "line 22.*blank"),
    (WEIGHTED + "a,b,NA\n", "line 22.*'NA'"),
    ("oak,elm,NA\n" + each(NAMES, "{},{},1"), "line 1.*'NA'"),
    (NAMES * 4 + '"oak,elm\n' + NAMES, "quotation"),
    (NAMES * 4 + '"oak,elm\nash",elm\n', "quotation"),
    ("from,to,note\n" + each(NAMES * 4, "{},{},x") + 'a,b,"x\nc,d,y\n', "quotation"),
    ((NAMES * 4 + "Zoë,oak\n").encode("latin-1"), "Line 21.*UTF-8.*--encoding"),
    (NAMES.encode("utf-16"), "UTF-8.*--encoding"),
    ("boss,staff\n" + NAMES, "--header"),
    ("from,to,length\ntown,place,km\n" + each(NAMES, "{},{},2"), "line 2.*units"),
    (NAMES * 4 + "#oak,bay\n", "line 21.*--comments"),
    ("from,to,layer\n" + each(NAMES, "{},{},{k}"), "(?s)line 2.*--columns 1,2,none"),
    (NUMBERS + "Total,20\n", "Total"),
    ("userId,movieId\n" + NUMBERS, "bipartite"),
    (NUMBERS + "#N/A,2\n", "'#N/A' at line 6"),
    (",2,1\n1,3,1\n2,3,1\n3,4,1\n4,5,1\n", "blank at line 1"),
    ("target,weight\noak,1\nelm,2\n", "one is missing"),
    (each(NUMBERS, "{},{}.00E+00"), "2.00E"),
    (each(NUMBERS, "{},{}.0"), r"'2\.0' at line 1.*--ids numbers"),
    (each(NUMBERS, "({}, {})"), "not look like a node id"),
    (each(NAMES, "{} -> {}"), "--columns"),
    ("1 2 1\n2 3 1\n3 4 1\n", "--format"),
    ("4 7\n1 2\n2 3\n3 4\n4 1\n1 3\n2 4\n2 1\n", "--no-header"),
    ("".join(f"{u} {v} 0.{u}{v}\n" for u in range(9) for v in range(u)), "similarity"),
    ('{"people": []}', "not node-link"),
    (b"\x80\x04\x95", "pickle"),
]


@pytest.mark.parametrize(("content", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_faults_are_refused_with_their_cause(read_text, block_size, tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_text(content)
    assert not (tmp_path / "store-0" / "zarr.json").exists()
    assert not list((tmp_path / "work").iterdir())


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (NAMES, {"threshold": 0.5}, "--threshold"),
        (WEIGHTED, {"columns": "from,nope"}, "'nope'.*from, to, weight"),
        (NUMBERS, {"columns": "0,1"}, "from 1 to 2"),
        (NUMBERS, {"columns": "1,1"}, "both endpoints"),
        (NUMBERS, {"columns": "1"}, "two endpoints"),
        (NUMBERS, {"format": "excel"}, "Choose from"),
        (NUMBERS, {"repeats": "add"}, "merge, sum"),
        (NUMBERS, {"encoding": "zip"}, "Unknown --encoding"),
        (NUMBERS, {"bipartite": True, "directed": True}, "not both"),
        (WEIGHTED, {"threshold": 1, "keep_strongest": 0.1}, "not both"),
        (WEIGHTED, {"keep_strongest": 10}, "at most 1"),
        (each(NAMES, "{};{};1,250"), {"threshold": 2}, "decimals or thousands"),
    ],
)
def test_wrong_options_are_refused(read_text, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text, **options)
