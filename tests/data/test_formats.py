"""One table, saved in every way that people save it."""

import bz2
import gzip
import io
import json
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from scipy.io import savemat

import dprime as dp
from dprime.data.findings import findings
from dprime.data.tables import content, delimited
from dprime.data.tables.labels import numbers

FRAME = pd.DataFrame(
    {
        "participant": ["012", "012", "012", "Zoë M", "Zoë M", "Zoë M"],
        "stimulus": ["old", "new", "old", "new", "old", "new"],
        "rating": [3, 1, 2, 2, 3, 3],
        "rt": [0.5, 1.25, 0.75, 2.5, 0.625, 1.5],
    }
)
TEXT = FRAME.to_csv(index=False, lineterminator="\n")
COLUMNS = {name: column.to_numpy() for name, column in FRAME.items()}
SAMPLES = Path(__file__).with_name("samples")
HEADER, *LINES = TEXT.splitlines()


def assert_is_the_table(data):
    table = data.tabulate("participant")
    assert table.cells.iloc[:, 0].tolist() == ["012", "Zoë M"]
    assert table.counts.tolist() == [[1, 0, 0, 0, 1, 1], [0, 1, 1, 0, 0, 1]]
    assert numbers(data.rows[data.column("rt")]).tolist() == FRAME["rt"].tolist()


SAVINGS = {
    "plain": TEXT,
    "windows line ends": TEXT.replace("\n", "\r\n"),
    "mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "semicolons": TEXT.replace(",", ";"),
    "decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "aligned": FRAME.to_csv(index=False, sep="|", quoting=2).replace("|", "    "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "spaces around values": TEXT.replace(",", " , "),
    "spaces before quotes": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "capitals": "\n".join([HEADER.upper(), *LINES]).replace("old", "OLD"),
    "title": "Study 1, recognition; final\n\n" + TEXT,
    "padded title": "Study 1,,,\n,,,\n" + TEXT,
    "export details": "Exported,2024-01-02\nParticipant,all\n\n" + TEXT,
    "comments": "# stimulus, rating and so on\n# by hand\n" + TEXT,
    "group names": "Design,Design,Outcome,Outcome\n" + TEXT,
    "excel's separator line": "sep=;\n" + TEXT.replace(",", ";"),
    "empty rows": TEXT.replace("\n", "\n\n") + ",,,\n,,,\n  \n",
    "trailing separators": TEXT.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + ",\n".join(LINES),
    "short rows": "\n".join([HEADER + ",note", LINES[0] + ",late", *LINES[1:]]),
    "pandas' index": FRAME.to_csv(),
    "r's row names": "\n".join([HEADER, *(f"{place},{line}" for place, line in enumerate(LINES, 1))]),
    "ratings as floats": FRAME.astype({"rating": float}).to_csv(index=False),
    "ratings with three decimals": FRAME.astype({"rating": float}).to_csv(index=False, float_format="%.3f"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "excel's unicode text": TEXT.replace(",", "\t").encode("utf-16"),
    "windows-1252": TEXT.encode("cp1252"),
    "one accent decomposed": TEXT[:-20] + TEXT[-20:].replace("ë", "e\u0308"),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_text(write, saving):
    assert_is_the_table(dp.read(write(SAVINGS[saving])))


@pytest.mark.parametrize(
    "label", ["−1", "µ ℃ №", "Топа", "锭诽", "ÀÉÎÕÜ", "Müller’s", "=1+1", "<b>x</b>", "5'"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_labels_survive_their_encoding(write, label, encoding):
    label = "a" + label.encode(encoding, "replace").decode(encoding)
    data = dp.read(write(f"cue,stimulus,response\n{label},old,old\nb,new,new".encode(encoding)))
    assert data.rows["cue"][0] == label


def test_an_encoding_and_a_separator_can_be_named(write):
    path = write("cue:stimulus:response\nТопа:old:old".encode("cp1251"))
    assert dp.read(path, encoding="cp1251", separator=":").rows["cue"][0] == "Топа"
    for options in ({"encoding": "utf-8"}, {"encoding": "klingon"}, {"separator": "::"}):
        with pytest.raises(dp.InputError, match=f"{next(iter(options))}="):
            dp.read(path, **options)


def test_a_comma_that_may_group_thousands_is_not_taken_for_a_decimal(read):
    assert numbers(read('rt,stimulus,response / "1,250",old,old / 980,new,new').rows["rt"]) is None


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "a.csv", "empty"),
        (HEADER, "a.csv", "no rows"),
        (TEXT.replace("0.75", "0,75"), "a.csv", "row 4 has 5 cells"),
        (TEXT.replace("0.75", '"0.75'), "a.csv", "quotation mark in line 4"),
        (TEXT.replace("0.75", '"0.75').replace("0.625", '"0.625'), "a.csv", "quotation mark in line 4"),
        (TEXT.encode("utf-16-le"), "a.csv", "encoding="),
        (TEXT, "a.xlsx", "as a workbook"),
        (TEXT, "a.sav", "as an SPSS"),
        (TEXT, "a.parquet", "as Parquet"),
        (TEXT, "a.json", "JSON"),
        (TEXT, "a.csv.gz", "cannot be read"),
        ("[" * 100_000, "a.json", "JSON"),
        (
            ",".join(f"c{place}" for place in range(5001)) + "\n" + "1," * 5000 + "1",
            "a.csv",
            "limit is 5,000",
        ),
    ],
    ids=range(13),
)
def test_a_broken_file_is_named_with_the_cause(write, text, name, message):
    with pytest.raises(dp.InputError, match=f"^{name}: .*{message}"):
        dp.read(write(text, name))


def test_a_file_beyond_the_limit_is_refused_also_when_packed(write, monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 1000)
    for path in (write(TEXT * 20), write(gzip.compress(TEXT.encode() * 20), "a.csv.gz")):
        with pytest.raises(dp.InputError, match="larger than the limit"):
            dp.read(path)


WRITERS = {
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "offset.XLSX": lambda path: FRAME.to_excel(path, index=False, startrow=3, startcol=2, engine="openpyxl"),
    "a.parquet": lambda path: FRAME.astype({"stimulus": "category"}).to_parquet(path),
    "index.parquet": lambda path: FRAME.set_index("participant").to_parquet(path),
    "a.sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
    "a.zsav": lambda path: pyreadstat.write_sav(FRAME, str(path), compress=True),
    "a.xlsm": lambda path: FRAME.to_excel(path, index=False, engine="openpyxl"),
    "a.pq": lambda path: FRAME.to_parquet(path),
    "vectors.mat": lambda path: savemat(
        path, {**COLUMNS, "trials": 6, "response": 3, "window": [0, 0, 8, 6]}
    ),
    "struct.mat": lambda path: savemat(path, {"run": {"data": COLUMNS}}, do_compression=True),
    "records.mat": lambda path: savemat(path, {"trials": FRAME.astype(object).to_records(index=False)}),
    "cells.mat": lambda path: savemat(path, {"log": np.vstack([list(FRAME), FRAME.to_numpy(object)])}),
    "a.ndjson": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.tsv.zst": lambda path: path.write_bytes(pa.compress(TEXT.replace(",", "\t").encode(), "zstd", True)),
    "a.dta": lambda path: pyreadstat.write_dta(FRAME, str(path)),
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "columns.json": lambda path: FRAME.to_json(path),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "table.json": lambda path: FRAME.to_json(path, orient="table"),
    "lists.json": lambda path: path.write_text(json.dumps(FRAME.to_dict("list"))),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "a.csv.bz2": lambda path: path.write_bytes(bz2.compress(TEXT.encode())),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_is_the_table(dp.read(tmp_path / name))


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods", "rds", "rda"])
def test_formats_that_the_tests_cannot_write(suffix):
    assert_is_the_table(dp.read(SAMPLES / f"trials.{suffix}"))


def test_the_header_can_be_named_or_absent(write):
    path = write("stimulus,response,of,pilot\n\n" + TEXT)
    assert_is_the_table(dp.read(path, header=3))
    assert_is_the_table(dp.read(write("a; b; c\n" * 150 + TEXT), header=151))
    bare = dp.read(write("\n".join(LINES)), header=0, stimulus="column 2", response="column 3")
    assert bare.trials == 6
    for header, message in ((9, "row 9 is empty"), (-1, "not the number of a row")):
        with pytest.raises(dp.InputError, match=message):
            dp.read(path, header=header)


@pytest.mark.parametrize(
    ("name", "encoding", "garbled"), [("Müller", "mac_roman", "MŸller"), ("Топа", "cp1251", "Òîïà")]
)
def test_an_encoding_that_is_not_unicode_is_named(write, name, encoding, garbled):
    text = f"participant,stimulus,response\n{name},old,old\n{name},new,new"
    path = write(text.encode(encoding))
    assert f'Windows-1252, which gives "{garbled}"' in dp.read(path).account.reading[0]
    assert f"read as {encoding}" in dp.read(path, encoding=encoding).account.reading[0]
    for unicode in ("utf-8", "utf-16"):
        assert "read as" not in " ".join(dp.read(write(text.encode(unicode))).account.reading)


@pytest.mark.parametrize(
    ("start", "name", "kind"),
    [
        (b"%PDF-1.7\n%\xe2\xe3", "a.pdf", "a PDF"),
        (b"%PDF-1.7\n%\xe2\xe3", "a.xlsx", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0", "a.csv", "an image"),
        (b"\xff\xd8\xff\xe0\0", "a.jpg", "an image"),
        (b"\xd0\xcf\x11\xe0\0", "a.edat2", "E-Prime"),
        (b"\x80\x04\x95\0", "a.psydat", "pickle"),
        (b"PK\x03\x04\0", "a.csv", "ZIP archive or a workbook"),
        (b"PK\x03\x04\0", "a.xlsx", "as a workbook .* save it anew"),
        (b"MATLAB 7.3 MAT-file, Platform: GLNXA64", "a.mat", "version 7.3"),
        (b"\n<!DOCTYPE html>\n<html>", "a.csv", "web page"),
        (TEXT.encode(), "a.xls", "extension .txt"),
        (TEXT.encode(), "a.rds", "as a file of R"),
        (TEXT.encode(), "a.mat", "as a MATLAB file"),
    ],
    ids=range(13),
)
def test_what_cannot_be_read_is_named_for_what_it_is(write, start, name, kind):
    with pytest.raises(dp.InputError, match=f"^{name}: .*{kind}") as error:
        dp.read(write(start, name))
    assert "encoding" not in str(error.value)


def test_a_workbook_s_notes_are_passed_over_and_two_tables_need_a_choice(tmp_path):
    path = tmp_path / "a.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Collected in May"]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Exp 1", index=False)
    assert_is_the_table(dp.read(path))
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as book:
        FRAME.head(2).to_excel(book, sheet_name="Exp 2", index=False)
    with pytest.raises(dp.InputError, match='sheet="Exp 1"'):
        dp.read(path)
    assert_is_the_table(dp.read(path, sheet="exp 1"))


def test_a_cell_in_a_workbook_s_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "stimulus", "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(dp.InputError, match="limit"):
        dp.read(tmp_path / "a.xlsx")


def test_spss_labels_name_the_classes_and_codes_order_the_scale(tmp_path):
    labels = {"stimulus": {1: "old", 2: "new"}, "rating": {1: "sure new", 2: "unsure", 3: "sure old"}}
    coded = FRAME.assign(stimulus=FRAME["stimulus"].map({"old": 1, "new": 2}))
    pyreadstat.write_sav(coded, str(tmp_path / "a.sav"), variable_value_labels=labels)
    assert_is_the_table(dp.read(tmp_path / "a.sav"))


def test_jspsych_json_with_nested_values_and_the_participant_beside_the_trials(write):
    trials = [
        {"trial_type": "survey", "stimulus": None, "responses": {"age": 20}},
        {"trial_type": "key", "stimulus": "<p>A</p>", "target": True, "response": "j"},
        {"trial_type": "key", "stimulus": "<p>B</p>", "target": False, "response": None},
    ]
    path = write(json.dumps({"subject": "s1", "trials": trials}), "a.json")
    data = dp.read(path, stimulus="target", yes="j", where="trial_type=key")
    assert data.tabulate("subject").counts.tolist() == [[1, 0, 0, 1]]


@pytest.mark.parametrize("text", [TEXT, FRAME.to_json(orient="records")], ids=["csv", "json"])
def test_standard_input(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert_is_the_table(dp.read("-"))


FRAMES = {
    "pandas": lambda: FRAME,
    "nullable": FRAME.convert_dtypes,
    "objects": lambda: FRAME.astype(object),
    "categories": lambda: FRAME.astype("category"),
    "index": lambda: FRAME.set_index("participant"),
    "repeated index": lambda: FRAME.set_axis([0] * 6),
    "dict": lambda: FRAME.to_dict("list"),
    "arrow": lambda: pa.table(FRAME),
    "polars": lambda: pl.DataFrame(FRAME.to_dict("list")),
    "polars categories": lambda: pl.DataFrame(FRAME.to_dict("list")).cast({"stimulus": pl.Categorical}),
    "polars lists": lambda: pl.DataFrame(FRAME.to_dict("list") | {"keys": [["f", "j"]] * 6}),
    "polars lazy": lambda: pl.LazyFrame(FRAME.to_dict("list")),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind):
    assert_is_the_table(dp.read(FRAMES[kind]()))


def test_a_frame_is_left_as_it_was_and_keeps_the_order_of_its_categories():
    frame = FRAME.assign(depth=pd.Categorical(["shallow", "deep"] * 3, ["shallow", "deep"]))
    before = frame.copy()
    assert dp.read(frame).tabulate("depth").cells["depth"].tolist() == ["shallow", "deep"]
    pd.testing.assert_frame_equal(frame, before)


def test_a_frame_s_gaps_need_a_rule():
    frame = FRAME.assign(rating=[3, 1, 2, 2, 3, np.nan])
    with pytest.raises(dp.InputError, match="is blank in row 6"):
        dp.read(frame)
    assert dp.read(frame, missing=np.nan).account.left_out == {"rating is blank": 1}


def test_a_long_table_is_counted_as_pandas_counts_it(tmp_path):
    random, rows = np.random.default_rng(1), 120_000
    columns = {"participant": 50, "stimulus": 2, "rating": 6}
    frame = pd.DataFrame({name: random.integers(size, size=rows) for name, size in columns.items()})
    frame["rt"] = random.lognormal(size=rows).round(6)
    frame.to_csv(tmp_path / "long.csv", index_label="row")
    expected = frame[frame["rt"] > 0.2].groupby(list(columns)).size().to_numpy().reshape(50, 12)
    for source in (frame, tmp_path / "long.csv"):
        assert (dp.read(source, where="rt>0.2").tabulate("participant").counts == expected).all()


@pytest.fixture
def folder(write):
    for name, part in FRAME.groupby("participant"):
        path = write(part.drop(columns="participant").to_csv(index=False), f"study/{name}.csv")
    return path.parent


def test_a_folder_s_file_names_are_the_participants(folder, write):
    for other in ("README.txt", ".hidden.csv", "~$012.xlsx", "012.log", "__MACOSX/012.csv"):
        write("not data", f"study/{other}")
    for source in (folder, folder / "*.csv", sorted(folder.glob("[!.]*.csv")), [folder, folder / "012.csv"]):
        assert_is_the_table(dp.read(source))


def test_files_may_differ_in_format_and_in_the_order_and_case_of_columns(folder):
    second = pd.read_csv(folder / "Zoë M.csv").iloc[:, ::-1].rename(columns=str.upper)
    (folder / "Zoë M.csv").unlink()
    second.to_excel(folder / "Zoë M.xlsx", index=False)
    assert_is_the_table(dp.read(folder))


def test_files_whose_columns_differ_are_named(folder, write):
    write("stimulus,rating\nold,3", "study/short.csv")
    assert 'differ: "rt" is not in short.csv' in findings(dp.read(folder))[0]
    write("stimulus,key\nold,3", "study/odd.csv")
    with pytest.raises(dp.InputError, match=r'"rating" is not in odd\.csv'):
        dp.read(folder)


def test_an_error_names_the_file_of_the_row(folder, write):
    write("stimulus,rating,rt\nold,3,1\nold,99,1", "study/third.csv")
    with pytest.raises(dp.InputError, match=r"row 3 of third\.csv"):
        dp.read(folder)


def test_one_session_in_two_formats_is_not_read_twice(folder):
    pd.read_csv(folder / "012.csv").to_json(folder / "012.json")
    with pytest.raises(dp.InputError, match="may hold the same trials"):
        dp.read(folder)


def test_copies_of_a_file_are_pointed_out(write):
    paths = [write(TEXT + "\n".join(LINES * 2), name) for name in ("a.csv", "a - Copy.csv")]
    assert "are identical" in findings(dp.read(paths))[0]


def test_files_of_one_name_are_told_apart_by_their_folders(write, tmp_path):
    for name in ("a", "b"):
        write("stimulus,response\nold,old\nnew,new", f"{name}/trials.csv")
    assert dp.read(tmp_path).tabulate("file").cells["file"].tolist() == ["a/trials.csv", "b/trials.csv"]


def test_a_misspelt_file_offers_its_neighbour(write):
    with pytest.raises(dp.InputError, match=r"Did you mean .*trials\.csv"):
        dp.read(write(TEXT, "trials.csv").with_name("trails.csv"))


def test_labels_guarded_against_a_spreadsheet_read_back(read):
    assert read("'=x,stimulus,response / '=1+1,old,old / '-ve,new,new").rows["=x"].tolist() == ["=1+1", "-ve"]


def test_r_s_row_names_under_unusual_headings(counts):
    text = '"kind" "key" / "1" "a" 1 / "2" "b" 0 / "3" "a" 0'
    assert counts(text, stimulus="kind", signal="a", response="key") == [1, 0, 1, 1]


def test_a_gap_between_spaces_shifts_no_column(refusal):
    assert "row 3 has 2 of 3 values" in refusal("stimulus  rating  block / old  3  1 / new     2")


def test_cells_merged_down_a_column_hold_for_each_row(tmp_path):
    FRAME.set_index(["participant", "stimulus"]).to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert_is_the_table(dp.read(tmp_path / "a.xlsx"))


@pytest.mark.parametrize(
    "last", ["", ",,,\n", "participant,stimulus,rating,rt\n", "7,old,3,slow\n", "7,old,3"]
)
def test_a_long_file_s_last_row_may_differ_from_its_first(write, monkeypatch, last):
    monkeypatch.setattr(delimited, "_LONG_BYTES", 4096)
    rows = "".join(
        f"0{row % 3},{('new', 'Old')[row % 2]},{row % 4 + 1},{row / 7:.3f}\n" for row in range(1200)
    )
    data = dp.read([write(f"{HEADER}\n{rows}{last}"), write(f"{HEADER}\n01,old,1,0.5", "short.csv")])
    assert data.tabulate().counts.tolist() == [[300, 0, 300, 0, 1, 300, last.startswith("7"), 300]]
    assert data.tabulate("participant").cells["participant"].tolist()[:3] == ["00", "01", "02"]
    assert dp.read(write(f"{HEADER}\n{rows}{last}")).trials == 1200 + last.startswith("7")


def test_named_columns_mark_the_header_whatever_the_first_row_holds(counts):
    text = "part,kind,key / study,a,f / test,b,j"
    assert counts(text, stimulus="kind", signal="a", response="key", yes="f") == [1, 0, 0, 1]


def test_a_long_word_is_read_whole(read):
    address = "http://" + "a." * 9000
    assert read(f"stimulus,response,note / 1,1,{address} / 1,0").rows["note"][0] == address
