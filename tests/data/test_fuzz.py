"""Whatever a file holds, it is read with every row accounted for, or refused with a message."""

import csv
import gzip
import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import dprime as dp
from dprime.output.strict_json import dumps

NAMES = "participant stimulus response rating confidence correct count n hits misses fa cr r1 r2 r3 1 2 rank"
NAMES = [*NAMES.split(), "said_old", "said_new", "n_old", "category", "source", "file", "old1", "new1", ""]
CELLS = "0 1 1 0 2 3 6 -1 99 0.5 1,5 1e999 1e-9 old new old new NA hit total ² ٣ remember"
OPTIONS = {
    "signal": ["old", "1", "1,2", ""],
    "noise": ["new", "0"],
    "response": ["rating", "r1,r2", "response", ","],
    "yes": ["1", "old", ","],
    "accuracy": ["correct"],
    "confidence": [False, True, "rating"],
    "confidence_scale": ["1..3"],
    "scale": ["1..6", "0,1", "²"],
    "bins": [2, "0.5,", "²", []],
    "count": ["n"],
    "participant": ["file", "n"],
    "missing": ["", "NA", 0, "rating=99"],
    "where": ["n", "n>0", "stimulus!=old", "=", "rating=1"],
    "categories": [["1", "2"], ["correct", "incorrect"], ["a:1", "a:2", "b:1", "b:2"], []],
}
options = st.lists(
    st.one_of(*(st.tuples(st.just(name), st.sampled_from(values)) for name, values in OPTIONS.items())),
    max_size=2,
).map(dict)
cells = st.sampled_from([*CELLS.split(), "", '"'])
STARTS = [
    "stimulus response",
    "stimulus rating",
    "stimulus r1 r2",
    "hits misses fa cr",
    "correct",
    "rank",
    "",
]


@st.composite
def tables(draw):
    header = draw(st.sampled_from(STARTS)).split() + draw(st.lists(st.sampled_from(NAMES), max_size=3))
    pools = [draw(st.just(["0", "1"]) | st.lists(cells, min_size=1, max_size=5)) for _ in header]
    return [header, *draw(st.lists(st.tuples(*map(st.sampled_from, pools)), min_size=1, max_size=9))]


@pytest.fixture(scope="module")
def survives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def read(content, name, **options):
        (folder / name).write_bytes(content)
        with suppress(dp.InputError):
            data = dp.read(folder / name, **options)
            account = data.account
            assert account.rows_read == account.rows_used + sum(account.left_out.values())
            assert data.tabulate().counts.sum() == data.trials == json.loads(dumps(data.to_dict()))["trials"]
            assert str(data)

    return read


@given(tables(), st.sampled_from(",;\t "), options)
def test_tables_of_likely_words(survives, table, separator, options):
    survives("\n".join(map(separator.join, table)).encode(), "a.csv", **options)


@given(st.binary(max_size=60) | st.text(',;"\r\n\t 1a#', max_size=60).map(str.encode), st.booleans())
def test_any_bytes(survives, content, headed):
    survives(b"stimulus,response\n1,1\n" * headed + content, "a.csv")


words = st.sampled_from(["1", "2", "a", "-1", "1.5", "#", "²", "hit", "dataset"]) | st.text(max_size=3)


@given(st.lists(st.just("===") | st.just("Title") | st.tuples(words, words).map(" ".join), max_size=10))
def test_mdt(survives, lines):
    survives("\n".join(["Title", *lines]).encode(), "a.mdt")


def _matlab():
    trials = np.rec.fromarrays([np.array(["old", "new"], object), [1, 0]], names="stimulus,response")
    savemat(saved := io.BytesIO(), {"subject": "a", "trials": trials, "log": np.array([["a"], [1]], object)})
    return saved.getvalue()


SAMPLES = Path(__file__).with_name("samples")
SOUND = {
    "a.mat": _matlab(),
    "a.rds": gzip.decompress((SAMPLES / "labelled.rds").read_bytes()),
    **{name: (SAMPLES / name).read_bytes() for name in ("trials.rda", "filtered.ods")},
}


@pytest.mark.parametrize("name", SOUND)
@given(st.dictionaries(st.integers(0, 5000), st.integers(0, 16) | st.integers(0, 255), max_size=3))
def test_damaged_files(survives, name, damage):
    content = bytearray(SOUND[name])
    for place, byte in damage.items():
        content[place % len(content)] = byte
    survives(bytes(content), name, sheet="all")


START, END = "*** LogFrame Start ***", "*** LogFrame End ***"
frames = st.tuples(st.integers(0, 4), cells, cells).map(
    lambda drawn: "Level: {}\n{start}\nstimulus: {}\nresponse: {}\n{end}".format(*drawn, start=START, end=END)
)


@given(st.lists(frames | st.sampled_from([START, END, "Level: x", "LevelName: a", ":", "a: b"]), max_size=6))
def test_eprime_logs(survives, lines):
    survives("\n".join(["*** Header Start ***", "*** Header End ***", *lines]).encode("utf-16"), "a.txt")


keys = st.sampled_from(["stimulus", "response", "columns", "data"])
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | cells | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
)


@given(documents)
def test_json(survives, document):
    survives(json.dumps(document).encode(), "a.json")


@given(
    st.lists(
        st.tuples(st.integers(0, 1), st.integers(1, 4), st.text("ab ,;'\"\n|é", max_size=8)), min_size=1
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_what_a_csv_writer_writes_is_counted_right(tmp_path_factory, rows, separator, end, encoding, quoting):
    text, path = io.StringIO(), tmp_path_factory.getbasetemp() / "written.csv"
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([("stimulus", "rating", "note"), *rows])
    path.write_bytes(text.getvalue().encode(encoding))
    expected = np.bincount([4 * stimulus + rating - 1 for stimulus, rating, _ in rows], minlength=8)
    assert dp.read(path, scale="1..4").tabulate().counts[0].tolist() == expected.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        "rank\n²\n²",
        "category,r2\n1,5,٣\n1,5,٣",
        "stimulus,response\n1,99\n0,0\n0,1e-9",
        "stimulus,response,count\n" + "0,0,1e999\n" * 20,
    ],
    ids=range(4),
)
def test_what_fuzzing_once_found(survives, text):
    survives(text.encode(), "a.csv")
