"""Tables with more than one reading are refused, and the option that is offered reads them."""

import numpy as np
import pytest

from dgraphon.errors import InputError

RNG = np.random.default_rng(0)
PAIRS = RNG.permutation(np.argwhere(np.triu(RNG.random((25, 25)) < 0.25, 1))) + 1
VISITS = np.argwhere(RNG.random((12, 30)) < 0.3) + 1
M = len(PAIRS)


def rows(form, pairs=PAIRS):
    return "".join(form.format(u, v, k=k, odd=k % 2) + "\n" for k, (u, v) in enumerate(pairs))


PLAIN = rows("{},{}")
SIDES = ("--bipartite --columns 1,2", {"bipartite": True, "columns": "1,2"}, 42, len(VISITS))
CODES = "".join(f"AB{k},CD{k}\n" for k in range(10))
# The text, the words of the refusal, and the options with the nodes and edges that they give.
DOUBTS = {
    "unrelated names": ("uid,iid\n" + rows("{},{}", VISITS), *SIDES),
    "sides numbered apart": (rows("{} {}", VISITS), *SIDES),
    "sides of which an id is unused": (
        rows("{} {}", VISITS[VISITS[:, 1] != 2]),
        *(*SIDES[:2], 41, int((VISITS[:, 1] != 2).sum())),
    ),
    "ratings and times": (rows("{}\t{}\t3\t88{k:07}", VISITS), *SIDES),
    "a name on both sides": (
        "actor,film\n" + rows("a{},f{}", VISITS) + "a1,a2\n",
        *(*SIDES[:2], 43, len(VISITS) + 1),
    ),
    "a relation": (rows("g{} binds g{}"), "--columns 1,3", {"columns": "1,3"}, 25, M),
    "attributes": (
        "tf,tf_code,gene,gene_code\n" + rows("g{0},{0},g{1},{1}"),
        *("--columns 1,3", {"columns": "1,3"}, 25, M),
    ),
    "a row number": (rows("{k},{},{}"), "--columns 2,3", {"columns": "2,3"}, 25, M),
    "a weight between": (rows("{},7,{}"), "--columns 1,3", {"columns": "1,3"}, 25, M),
    "a period": (
        "member,friend,from,to\n" + rows("{},{},19{k:02},20{k:02}"),
        *("--columns 1,2", {"columns": "1,2,none"}, 25, M),
    ),
    "a column of ties": (
        "from,to,km,linked\n" + rows("{},{},9,{odd}"),
        *("--columns 1,2,4", {"columns": "1,2,4"}, 25, M // 2),
    ),
    "a tie beside a weight": (
        "from,to,weight,ok\n" + rows("{},{},9,yes") + "1,25,9,no\n",
        *("--columns 1,2,4", {"columns": "1,2,4"}, 25, M),
    ),
    "an unnamed zero": (rows("{} {} {odd}"), "--columns 1,2,none", {"columns": "1,2,none"}, 25, M),
    "codes above integers": (CODES + PLAIN, "'AB0' at line 1", {"ids": "text"}, 45, M + 10),
    "codes above a header": (
        CODES + "from,to\n" + PLAIN,
        "--skip-rows 10",
        {"skip_rows": 10},
        25,
        M,
    ),
    "a missing value": (
        PLAIN + "3,NULL\n",
        f"line {M + 1}.*--ids text",
        {"ids": "text"},
        26,
        M + 1,
    ),
    "a footer": (rows("n{} n{}") + "(9 rows)\n", f"line {M + 1}", {"ids": "text"}, 27, M + 1),
    "floats": (
        PLAIN + rows("{}.0,{}.0"),
        f"line {M + 1}.*--ids numbers",
        {"ids": "numbers"},
        25,
        M,
    ),
    "an exponent": (
        PLAIN + "1,100000\n2,1e+05\n",
        *("'1e.05'.*--ids numbers", {"ids": "numbers"}, 26, M + 2),
    ),
    "a marker": (PLAIN + "3,-1\n", f"line {M + 1}.*missing", {"ids": "text"}, 26, M + 1),
    "a count of rows": (rows("n{} n{}") + f"{M} rows\n", "footer", {"ids": "text"}, 27, M + 1),
    "coordinates of a rectangle": ("row,col\n" + rows("{},{}", VISITS), *SIDES),
    "a header like the ids": ("X1,X2\n" + rows("G{},G{}"), "--header", {"header": True}, 25, M),
    "numbered columns": ("0,1\n" + PLAIN, "--header", {"header": True}, 25, M),
    "numbered columns above ids from 0": (
        "0,1\n" + rows("{},{}", PAIRS[(PAIRS > 3).all(axis=1)] - 4),
        *("--header", {"header": True}, 22, int((PAIRS > 3).all(axis=1).sum())),
    ),
    "a size line": (
        f"25 {M}\n" + rows("{} {}") + rows("{1} {0}"),
        "--header",
        {"header": True},
        25,
        M,
    ),
    "a stale size line": ("25 999\n" + rows("{} {}"), "--header", {"header": True}, 25, M),
    "no id recurs": (rows("a{k},b{k}"), "table of nodes", {"columns": "1,2"}, 2 * M, M),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_doubt_is_refused_and_an_option_settles_it(read_text, name):
    text, words, options, nodes, edges = DOUBTS[name]
    with pytest.raises(InputError, match=words):
        read_text(text)
    store = read_text(text, **options).store
    assert (store.n_nodes, store.n_edges) == (nodes, edges)


@pytest.mark.parametrize(
    "text",
    [
        "person,team,age\n" + rows("p{k},t{odd},{}"),
        rows("{k:03}x\tclass{odd}"),
        "caller,region\n" + rows("p{},r{odd}"),
        "from,type,weight\n" + rows("{},kin,0.{}"),
        rows("0.{}1,0.{}3,0.5"),
        rows("n{},n{},n{k},n{odd}"),
        "who,friend1,friend2\n"
        + "".join(f"p{u},p{(u + 1) % 9},p{(u + 4) % 9}\n" for u in range(9)),
        rows("{k} {odd}"),
        "".join(f"{k + 1} {7 * k % 9}\n" for k in range(24)),
        ",wet,dry\n" + rows("plant{k},{},{}"),
        "".join(f"{u} {(u + 1) % 30} {(7 * u + 3) % 30}\n" for u in range(30)),
    ],
    ids=lambda text: text.partition("\n")[0],
)
def test_other_tables_are_not_read_as_edges(read_text, text):
    with pytest.raises(InputError, match="The table starts"):
        read_text(text)


def test_a_refusal_numbers_the_columns_and_offers_options(read_text):
    with pytest.raises(InputError) as refusal:
        read_text("20 ann bob\n40 bob cy\n60 cy ann\n80 cy dee\n")
    assert str(refusal.value).splitlines()[1:7] == [
        "    1   2    3",
        "    20  ann  bob",
        "    40  bob  cy",
        "    60  cy   ann",
        "Give:",
        "    --columns 2,3  if column 2 and column 3 are the endpoints",
    ]


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("uid,iid\n" + rows("{},10{}", VISITS), 42),
        ("drug,target,score\n" + rows("d{},t{},0.5", VISITS), 42),
        (rows("{},film {}", VISITS), 42),
        ("boss,staff\n" + rows("p{},p{}"), 25),
        ("0,1\n1,2\n2,3\n3,4\n", 5),
        ("0 1\n0 2\n0 3\n", 4),
        ("".join(f"{k},{(k - 1) // 2}\n" for k in range(1, 31)), 31),
        ("0,1\n2,1\n3,0\n4,2\n1,4\n", 5),
    ],
)
def test_what_has_one_reading_needs_no_option(read_text, text, nodes):
    assert read_text(text).n == nodes


def test_a_first_row_that_only_its_author_can_tell_from_a_header_is_pointed_out(read_text):
    assert "--header" in read_text("0,1\n0,2\n0,3\n1,2\n2,3\n").info["notes"][0]
    assert not read_text("0,1\n0,1\n0,3\n1,2\n2,3\n").info["notes"]


def test_a_first_row_whose_ids_recur_only_much_later_is_an_edge(read_text):
    text = "bay,fig\n" + "oak,elm\nelm,ash\n" * 3000
    assert read_text(text + "fig,oak\n").n == 5
    with pytest.raises(InputError, match="--no-header"):
        read_text(text)
