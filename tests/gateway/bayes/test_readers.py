import codecs
import gzip
from itertools import product
from pathlib import Path

import numpy as np
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pratique_gateway.bayes.readers import MAX_FILE_BYTES, read_network
from pratique_gateway.errors import InputError

SAMPLES = Path(__file__).with_name("networks")
EVERY_SAMPLE = sorted(path.name for path in SAMPLES.iterdir())


def contents(network):
    return {n: (v.states, v.parents, v.table.tolist()) for n, v in network.variables.items()}


def edited(folder, sample, old, new):
    text = (SAMPLES / sample).read_text()
    assert old in text
    (folder / sample).write_text(text.replace(old, new, 1))
    return folder / sample


def assert_same(network, oracle):
    assert set(network.variables) == oracle.names()
    for name, variable in network.variables.items():
        assert variable.states == oracle.variable(name).labels()
        table = oracle.cpt(name).reorganize([name, *variable.parents[::-1]])
        np.testing.assert_allclose(variable.table, table.toarray(), atol=2e-6)


@pytest.mark.parametrize("sample", ["rows.bif", "javabayes.bif", "samiam.net"])
def test_each_dialect_gives_the_same_names_and_numbers(sample):
    nodes = read_network(SAMPLES / sample).variables
    assert {name: node.states for name, node in nodes.items()} == {
        "sea state": ("<5", "5 to 7.5", ">=7.5"),
        "table": ("(0_2]", "3+"),
        "sick": ("no", "mild/brief", "100%"),
    }
    assert nodes["sick"].parents == ("sea state", "table")
    np.testing.assert_allclose(nodes["sea state"].table, [0.6, 0.3, 0.1])
    np.testing.assert_allclose(nodes["table"].table, [0.25, 0.75])
    np.testing.assert_allclose(
        nodes["sick"].table,
        [
            [[0.8, 0.15, 0.05], [0.6, 0.3, 0.1]],
            [[0.8, 0.15, 0.05], [0.5, 0.25, 0.25]],
            [[0.1, 0.2, 0.7], [0, 0, 1]],
        ],
    )


def test_hugins_unlabelled_states_are_named_and_its_rows_are_weights():
    nodes = read_network(SAMPLES / "hugin.net").variables
    assert [node.states for node in nodes.values()] == [
        ("0 - 2.5", "2.5 - 6", "6 - infinity"),
        ("1", "3"),
        ("false", "true"),
    ]
    np.testing.assert_allclose(nodes["waves"].table, [1 / 3] * 3)
    np.testing.assert_allclose(nodes["meals"].table, [0.25, 0.75])
    np.testing.assert_allclose(nodes["sick"].table, [[0.9, 0.1], [0.75, 0.25]])


def test_in_genies_tables_the_last_parent_changes_fastest():
    nodes = read_network(SAMPLES / "genie.xdsl").variables
    np.testing.assert_allclose(nodes["absent"].table[..., 0], [[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]])
    assert nodes["warn"].table[..., 1].tolist() == [[1, 1], [0, 0], [1, 0]]


def test_a_noisy_max_node_takes_the_gravest_of_its_causes():
    rough, calm, choppy = [0.5, 0.3, 0.2], [0, 0, 1], [0.1, 0.3, 0.6]
    large, small, leak = [0.05, 0.25, 0.7], [0, 0, 1], [0, 0.1, 0.9]
    expected = np.zeros((3, 2, 3))
    for (i, sea), (j, meal) in product(enumerate([rough, calm, choppy]), enumerate([large, small])):
        for a, b, c in product(range(3), repeat=3):
            expected[i, j, min(a, b, c)] += sea[a] * meal[b] * leak[c]
    table = read_network(SAMPLES / "genie.xdsl").variables["sick"].table
    np.testing.assert_allclose(table, expected)  # with no absolute tolerance: zeros stay zeros


@pytest.mark.parametrize("suffix", ["bif", "net", "xdsl"])
def test_what_pyagrum_writes_is_read_back(tmp_path, suffix):
    pyagrum.initRandom(1)
    oracle = pyagrum.fastBN("d[4];a{x|y}->c{lo|mid|hi}<-b[3];d->c->e<-a")
    pyagrum.saveBN(oracle, str(tmp_path / f"n.{suffix}"))
    assert_same(read_network(tmp_path / f"n.{suffix}"), oracle)


@pytest.mark.parametrize("suffix", ["net", "xdsl"])
def test_labels_that_pyagrum_does_not_quote_or_escape_are_kept(tmp_path, suffix):
    oracle = pyagrum.fastBN("a[1,2.5,4]->b{<5|>=5}")
    pyagrum.saveBN(oracle, str(tmp_path / f"n.{suffix}"), allowModificationWhenSaving=True)
    assert_same(read_network(tmp_path / f"n.{suffix}"), oracle)


@pytest.mark.parametrize("states", [("(0,5]", "(5,10]"), ("[-Inf, 2.5)", "[2.5, 1e+03)")])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("bif", "variable a { type discrete [2] { LO, HI }; } probability (a) { table .7, .3; }"
         "variable b { type discrete [2] { LO HI }; }"
         "probability (b | a) { (HI) 1, 0; (LO) 0, 1; }"),
        ("net", "node a { states = (LO HI); } node b { states = (LO HI); }"
         "potential (a) { data = (.7 .3); } potential (b | a) { data = ((0 1) (1 0)); }"),
        ("xdsl", '<smile><nodes><cpt id="a"><state id="LO"/><state id="HI"/>'
         '<probabilities>.7 .3</probabilities></cpt><deterministic id="b"><state id="LO"/>'
         '<state id="HI"/><parents>a</parents><resultingstates>HI LO</resultingstates>'
         "</deterministic></nodes></smile>"),
    ],
)  # fmt: skip
def test_a_state_may_be_an_interval(tmp_path, suffix, text, states):
    (path := tmp_path / f"n.{suffix}").write_text(
        text.replace("LO", states[0]).replace("HI", states[1])
    )
    b = read_network(path).variables["b"]
    assert (b.states, b.table.tolist()) == (states, [[0, 1], [1, 0]])


def test_the_bnlearn_networks_match_pyagrums_reading(reference):
    paths = list((reference / "data" / "networks").glob("*.bif"))
    assert paths
    for path in paths:
        assert_same(read_network(path), pyagrum.loadBN(str(path)))


@pytest.mark.parametrize("sample", EVERY_SAMPLE)
def test_line_ends_a_byte_order_mark_capitals_and_gzip_change_nothing(tmp_path, sample):
    data = (SAMPLES / sample).read_bytes()
    for name, saved in [
        (sample.upper(), codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n")),
        (sample, data.replace(b"\n", b"\r").rstrip()),
        (f"{sample}.gz", gzip.compress(data)),
    ]:
        (tmp_path / name).write_bytes(saved)
        assert contents(read_network(tmp_path / name)) == contents(read_network(SAMPLES / sample))


def test_another_encoding_is_harmless_in_a_comment_and_refused_in_a_name(tmp_path):
    path, text = tmp_path / "n.net", (SAMPLES / "samiam.net").read_text()
    path.write_text("% Tromsø\n" + text, encoding="latin-1")
    assert len(read_network(path).variables) == 3
    path.write_text(text.replace("mild", "übel"), encoding="utf-8")
    assert read_network(path).variables["sick"].states[1] == "übel/brief"
    path.write_text(text.replace("mild", "übel"), encoding="latin-1")
    with pytest.raises(InputError, match="not in UTF-8"):
        read_network(path)


@pytest.mark.parametrize(
    ("sample", "old", "new", "cause"),
    [
        ("rows.bif", "default 0.8, 0.15, 0.05;", "", r"line 5: sick has no row \(<5, \(0_2\]\)"),
        ("rows.bif", "(<5, 3+)", "(>=7.5, 3+)", "line 12: this repeats a row of sick"),
        ("rows.bif", "(<5, 3+)", "default", "line 8: sick has two default rows"),
        ("rows.bif", "(<5, 3+)", "(<6, 3+)", "line 8: sea state has no state '<6'"),
        ("rows.bif", "(<5, 3+)", "(3+)", "line 8: expected 2 states, found 1"),
        ("rows.bif", "0, 0, 1;", "0, 1;", "line 12: expected 3 numbers for sick, found 2"),
        ("rows.bif", "0, 0, 1;", "0, O, 1;", "line 12: 'O' in the table of sick is not a number"),
        ("rows.bif", "0, 0, 1;", "0, 0.5, 1;", r"P\(sick \| sea state=>=7.5, table=3\+\) sums"),
        ("rows.bif", "[ 2 ]", "[ 3 ]", "line 18: expected 3 states, found 2"),
        ("rows.bif", "state, table )", "state, tabel )", "line 5: no node 'tabel'.*mean 'table'"),
        ("rows.bif", "probability ( table )", "probability ( sick )", "sick has two tables"),
        ("rows.bif", "variable table", "variable sick", "two nodes named 'sick'"),
        ("rows.bif", "discrete [ 2 ]", "continuous", "line 19: expected 'type discrete"),
        ("samiam.net", "discrete node", "continuous node", "line 21: .* not continuous nodes"),
        ("samiam.net", "discrete node", "decision", "not decision nodes"),
        ("samiam.net", "2.5E-1 0.75", "0.5 0.75", r"P\(table\) sums to 1.25"),
        ("samiam.net", "experience", "data", "data is given twice"),
        ("samiam.net", "data = ( 2.5E-1", "model_data = ( 2.5E-1", "table has no data"),
        ("hugin.net", "data = ( 1 1 1 );", "model_data = (Normal (2, 1)); data = (1 1 1);", "expr"),
        ("hugin.net", "25 75", "-25 -75", "holds -25"),
        ("hugin.net", "% class Galley", "class Other {}", "after its one class"),
        ("genie.xdsl", "<nodes>", '<nodes><decision id="d"/>', "d is a decision node"),
        ("genie.xdsl", 'diagtype="observation"', 'dynamic="plate"', "sea is a temporal node"),
        ("genie.xdsl", "no yes no<", "no yes<", "expected 6 resulting states for warn, found 5"),
        ("genie.xdsl", "2 0 1 0 1", "2 0 0 0 1", "strengths of sick"),
        ("genie.xdsl", "0.5 0.3 0.2", "0.5 0.3 0.3", "distribution 2 in the parameters of sick"),
        ("genie.xdsl", "GeNIe 4.0", "aGrUM 9.0.0", "save as BIF or NET"),
        ("genie.xdsl", "</nodes>", "", "not readable as XML: mismatched tag: line"),
        ("genie.xdsl", "ISO-8859-1", "nonesuch", "not readable as XML"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, sample, old, new, cause):
    with pytest.raises(InputError, match=f"{sample}: .*{cause}"):
        read_network(edited(tmp_path, sample, old, new))


@pytest.mark.parametrize("sample", EVERY_SAMPLE)
def test_a_file_cut_short_is_never_read_as_a_network(tmp_path, sample):
    data = (SAMPLES / sample).read_bytes()
    for cut in range(0, max(data.rfind(b"}"), data.rfind(b"</")), 3):
        (tmp_path / sample).write_bytes(data[:cut])
        with pytest.raises(InputError):
            read_network(tmp_path / sample)


@pytest.mark.parametrize("sample", EVERY_SAMPLE)
@given(start=st.floats(0, 1), length=st.integers(0, 30), text=st.text('(){};,|"=<% 1a', max_size=3))
def test_a_damaged_file_gives_a_sound_network_or_a_message(
    tmp_path_factory, sample, start, length, text
):
    whole, path = (SAMPLES / sample).read_text(), tmp_path_factory.getbasetemp() / sample
    place = int(start * len(whole))
    path.write_text(whole[:place] + text + whole[place + length :])
    try:
        outcome = all(
            np.allclose(v.table.sum(-1), 1) for v in read_network(path).variables.values()
        )
    except InputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


def test_a_vast_table_is_refused_before_it_is_made(tmp_path):
    names = [f"n{number}" for number in range(30)]
    declared = "".join(f"variable {name} {{ type discrete [3] {{a, b, c}}; }}" for name in names)
    (tmp_path / "n.bif").write_text(
        f"{declared} probability ({' '.join(names)}) {{default 1 0 0;}}"
    )
    with pytest.raises(InputError, match="limit of 10,000,000 entries"):
        read_network(tmp_path / "n.bif")


def test_files_that_cannot_be_used_are_refused(tmp_path):
    (tmp_path / "huge.bif.gz").write_bytes(gzip.compress(b" " * (MAX_FILE_BYTES + 1), 1))
    (tmp_path / "plain.bif.gz").write_text("network")
    (tmp_path / "cut.bif.gz").write_bytes(gzip.compress(b"network unknown {}")[:-9])
    for name, cause in [
        ("huge.bif.gz", "limit of 32 MB"),
        ("plain.bif.gz", "Not a gzipped file"),
        ("cut.bif.gz", "ended before"),
        ("absent.net", "No such file"),
        ("model.csv", r"\.bif, \.xdsl, \.net"),
    ]:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_network(tmp_path / name)
