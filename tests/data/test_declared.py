"""What a format knows beyond its cells is kept, or said."""

import gzip
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from scipy.io import savemat

import dprime as dp
from dprime.data.tables import content, matlab, r_files
from dprime.data.tables.reading import FileOptions, read_sheet

SAMPLES = Path(__file__).with_name("samples")
TRIALS = pd.DataFrame({"stimulus": ["old", "old", "new", "new"], "response": ["old", "old", "old", "new"]})
EPRIME = {"stimulus": "Status", "response": "Probe.RESP"}


def pooled(source, **options):
    return dp.read(source, **options).tabulate().counts[0].tolist()


def levels(data, column):
    return data.tabulate(column).cells[column].tolist()


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases"


@pytest.mark.parametrize(
    ("name", "options"), [("eprime_export.txt", EPRIME), ("eprime_log.txt", EPRIME), ("trials.mat", {})]
)
def test_one_session_as_experiment_software_saves_it(cases, name, options):
    assert pooled(cases / name, **options) == [14, 6, 4, 16]


def test_a_plain_ods(cases):
    assert dp.read(cases / "plain.ods").account.rows_used == 8


def test_a_sheet_without_a_header_is_not_skipped(cases):
    with pytest.raises(dp.InputError, match='sheet="all"'):
        dp.read(cases / "two_sheets.xlsx")
    for sheet in ("all", "Part1,Part2"):
        assert dp.read(cases / "two_sheets.xlsx", sheet=sheet).trials == 2400
    first = dp.read(cases / "two_sheets.xlsx", sheet="Part1").account
    assert first.unread == {"other sheet": 1} and "left none out" not in first.sentences()[0]


def test_a_hidden_sheet_is_named_and_read_only_on_request(cases):
    data = dp.read(cases / "hidden_sheet.xlsx", stimulus="kind", response="said")
    assert data.trials == 20 and 'not the hidden sheet "old"' in data.account.reading[0]
    assert dp.read(cases / "hidden_sheet.xlsx", sheet="old").trials == 60


@pytest.fixture
def workbook(tmp_path):
    def saved(rows, hidden=()):
        book = openpyxl.Workbook()
        book.active.append(["Notes"])
        page = book.create_sheet("trials")
        for row in rows:
            page.append(row)
        for row in hidden:
            page.row_dimensions[row].hidden = True
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return saved


def test_filtered_rows_are_pointed_out_and_can_be_left_out(workbook):
    path = workbook([["Study 1"], list(TRIALS), *TRIALS.to_numpy().tolist()], hidden=[4])
    assert pooled(path, where="hidden_row=no") == [1, 1, 0, 1]
    for source, rows in ((path, 4), (SAMPLES / "filtered.ods", 6)):
        data = dp.read(source)
        assert data.trials == rows and 'where="hidden_row=no"' in " ".join(data.account.reading)
        assert data.rows["hidden_row"].tolist()[:3] == ["no", "yes", "no"]


def test_an_error_cell_is_shown_as_it_is(workbook):
    with pytest.raises(dp.InputError, match=r'"#DIV/0!" in row 6'):
        dp.read(workbook([list(TRIALS), *TRIALS.to_numpy().tolist(), ["old", "#DIV/0!"]]))


def test_ids_of_sixteen_digits_stay_apart_and_rounded_ones_stop(workbook, refusal):
    ids = [1234567890123456, 1234567890123457]
    path = workbook([["participant", *TRIALS], *([one, *row] for one in ids for row in TRIALS.to_numpy())])
    assert levels(dp.read(path), "participant") == list(map(str, ids))
    assert "may have merged people" in refusal(
        "subject,stimulus,response / 1.23457E+15,1,1 / 1.23457E+15,0,0"
    )


@pytest.mark.parametrize("note_length", [1, 9, 255, 256, 600])
def test_spss_weights_are_found_behind_text_of_any_length(tmp_path, note_length):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(TRIALS.assign(note="x" * note_length, w=[5.0, 3, 2, 7]), str(path))
    saved = bytearray(path.read_bytes())
    saved[76:80] = saved[68:72]  # the weights' slot is the last, and so the number of slots
    path.write_bytes(saved)
    assert pooled(path) == [7, 2, 0, 8]


def test_declared_missing_codes_stay_beside_labels_in_their_order(tmp_path):
    frame = pd.DataFrame({"depth": [2.0, 1, 9, 98], "rating": [1.0, 2, 3, 9]})
    pyreadstat.write_sav(
        frame,
        str(tmp_path / "a.sav"),
        variable_value_labels={"depth": {1: "shallow", 2: "deep"}, "rating": {1: "sure new", 9: "none"}},
        missing_ranges={"depth": [{"lo": 9, "hi": 99}], "rating": [9]},
    )
    sheet = read_sheet(tmp_path / "a.sav", FileOptions(scale_columns=["rating"]))
    assert sheet.labels("depth")[1] == ["shallow", "deep", "9", "98"]
    assert sheet.declared_missing == {"depth": ("9", "98"), "rating": ("9",)}
    assert sheet.value_labels == {"rating": {"1": "sure new", "9": "none"}}


def test_stata_s_missing_codes_are_spelt_as_in_stata(tmp_path):
    frame = pd.DataFrame({"stimulus": [1, 0, 1], "response": [1, 0, "a"]})
    pyreadstat.write_dta(frame, str(tmp_path / "a.dta"), missing_user_values={"response": ["a"]})
    assert dp.read(tmp_path / "a.dta", missing=".a").account.left_out == {"response is .a": 1}


@pytest.mark.parametrize(("name", "date"), [("a.sav", "DATE11"), ("a.dta", "%td")])
def test_a_date_beyond_the_calendar_is_no_obstacle(tmp_path, name, date):
    write = pyreadstat.write_sav if name == "a.sav" else pyreadstat.write_dta
    write(TRIALS.assign(born=9e14), str(tmp_path / name), variable_format={"born": date})
    assert pooled(tmp_path / name) == [1, 1, 0, 2]


def test_the_order_of_levels_survives(tmp_path):
    order = ["shallow", "unused", "deep"]
    frame = TRIALS.assign(depth=pd.Categorical(["deep", "shallow"] * 2, order))
    polars = pl.DataFrame(frame.to_dict("list"))
    frame.to_parquet(tmp_path / "pandas.parquet")
    (enum := polars.cast({"depth": pl.Enum(order)})).write_parquet(tmp_path / "polars.parquet")
    for source in (enum, *tmp_path.iterdir()):
        assert levels(dp.read(source), "depth") == ["shallow", "deep"]
    assert levels(dp.read(polars.reverse().cast({"depth": pl.Categorical})), "depth") == ["deep", "shallow"]
    assert read_sheet(SAMPLES / "trials.rds", FileOptions()).labels("stimulus")[1] == ["old", "new"]


@pytest.mark.parametrize(
    ("index", "column", "labels"),
    [(pd.RangeIndex(1, 5, name="trial"), "trial", list("1234")), (list("aabb"), "index", list("ab"))],
)
def test_parquet_s_index_is_a_column(tmp_path, index, column, labels):
    TRIALS.set_axis(index).to_parquet(tmp_path / "a.parquet")
    assert levels(dp.read(tmp_path / "a.parquet"), column) == labels


def test_parquet_s_partitions_are_columns_and_its_pieces_no_people(tmp_path):
    frame = pd.concat([TRIALS.assign(depth="very deep"), TRIALS.assign(depth="shallow")])
    frame.to_parquet(tmp_path / "a.parquet", partition_cols=["depth"], index=False)
    data = dp.read(tmp_path / "a.parquet")
    assert (levels(data, "depth"), data.participant) == (["shallow", "very deep"], None)
    frame.rename(columns={"depth": "subject"}).to_parquet(tmp_path / "b", partition_cols=["subject"])
    assert dp.read(tmp_path / "b").participant == "subject"


def test_r_s_labels_dates_and_gaps():
    sheet = read_sheet(SAMPLES / "labelled.rds", FileOptions(scale_columns=["rating"]))
    assert sheet.value_labels == {"rating": {"1": "sure new", "3": "sure old", "9": "no answer"}}
    assert sheet.declared_missing == {"rating": ("9",)}
    first = sheet.frame.iloc[0]
    assert first[["stimulus", "trial", "day"]].tolist() == ["old", "1", "2024-01-02"] and pd.isna(
        first["late"]
    )


def test_r_s_matrix_keeps_its_names():
    table = dp.read(SAMPLES / "counts.rds", participant="index").tabulate("index")
    assert table.counts.tolist() == [[7, 5, 3, 1], [8, 6, 4, 2]]


def test_matlab_s_matrices_by_person_and_trial(tmp_path):
    stimulus, response = np.array([[1, 1, 0], [1, 0, 0]]), np.array([[1, 0, 0], [1, 1, 0]])
    savemat(tmp_path / "a.mat", {"stimulus": stimulus, "response": response})
    table = dp.read(tmp_path / "a.mat", participant="matrix_row").tabulate("matrix_row")
    assert table.counts.tolist() == [[1, 0, 1, 1], [1, 1, 0, 1]]


def test_matlab_s_struct_for_each_person(tmp_path):
    people = np.array([(name, [1, 0, 1], [1, 0, yes]) for name, yes in (("a", 1), ("b", 0))], "O,O,O")
    people.dtype.names = ("subject", "stimulus", "response")
    savemat(tmp_path / "a.mat", {"data": people})
    with pytest.raises(dp.InputError, match='sheet="all"'):
        dp.read(tmp_path / "a.mat")
    table = dp.read(tmp_path / "a.mat", sheet="all").tabulate("subject")
    assert table.counts.tolist() == [[1, 0, 0, 2], [1, 0, 1, 1]]


def test_a_small_file_does_not_unpack_without_bound(tmp_path, write, monkeypatch):
    for module, limit in ((r_files, "MAX_R_BYTES"), (matlab, "MAX_MAT_BYTES"), (content, "MAX_BYTES")):
        monkeypatch.setattr(module, limit, 10_000)
    savemat(tmp_path / "a.mat", {"stimulus": np.zeros(100_000)}, do_compression=True)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(100_000))
    write(gzip.compress(b"X\n" + bytes(100_000)), "a.rds")
    for path in (*tmp_path.iterdir(), SAMPLES / "long_sequence.rds"):
        with pytest.raises(dp.InputError, match="the limit of"):
            dp.read(path)


def test_a_cell_array_larger_than_its_file_is_refused(tmp_path):
    savemat(path := tmp_path / "a.mat", {"log": np.array([["a", "b", "c"]], object)})
    path.write_bytes(
        path.read_bytes().replace(struct.pack("=2i", 1, 3), struct.pack("=2i", 50_000, 50_000), 1)
    )
    with pytest.raises(dp.InputError, match="damaged"):
        dp.read(path)


def frame_of_log(level, **values):
    lines = [f"{name}: {value}" for name, value in values.items()]
    return [f"Level: {level}", "*** LogFrame Start ***", *lines, "*** LogFrame End ***"]


def test_an_eprime_trial_has_the_values_of_its_block_even_in_a_log_that_breaks_off(write):
    lines = [
        *(
            "*** Header Start ***",
            "LevelName: Session",
            "LevelName: Block",
            "Subject: 3",
            "*** Header End ***",
        ),
        *frame_of_log(3, Procedure="Probe", Status="old", Time="10:30"),
        *frame_of_log(3, Procedure="Probe", Status="new"),
        *frame_of_log(2, Procedure="First", Depth="deep"),
        *frame_of_log(3, Procedure="Probe", Status="new"),
        *frame_of_log(2, Procedure="Second", Depth="shallow"),
        *frame_of_log(3, Procedure="Probe", Status="old"),
        *frame_of_log(3, Procedure="Probe", Status="old")[:-1],
    ]
    sheet = read_sheet(write("\r\n\t".join(lines).encode("utf-16"), "a.txt"), FileOptions())
    shown = sheet.frame[["Subject", "Status", "Depth", "Procedure[Block]", "Time"]].astype(object).fillna("")
    assert shown.to_numpy().tolist() == [
        ["3", "old", "deep", "First", "10:30"],
        ["3", "new", "deep", "First", ""],
        ["3", "new", "shallow", "Second", ""],
        ["3", "old", "", "", ""],
    ]
    assert sheet.unread == {"unfinished frame": 1}


def test_a_declared_missing_code_never_becomes_a_predictors_value(tmp_path):
    frame = pd.DataFrame(
        {"stimulus": [0, 1] * 4, "response": [0, 1, 1, 1, 0, 0, 0, 1], "age": [20, 30, 40, 999] * 2}
    )
    pyreadstat.write_sav(frame, path := tmp_path / "ages.sav", missing_ranges={"age": [999]})
    data = dp.read(path)
    assert list(data.rows["age"].cat.categories) == ["20", "30", "40"] and data.rows["age"].isna().sum() == 2
    assert '"999" missing' in " ".join(data.account.sentences())


@pytest.mark.parametrize("place", [180, -1], ids=["a variable's width", "the variable of a value label"])
def test_a_byte_that_crashes_the_library_is_an_error(tmp_path, place):
    frame, path = pd.DataFrame({"stimulus": [0.0, 1], "response": [0.0, 1]}), tmp_path / "a.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={"stimulus": {0: "new", 1: "old"}})
    damaged = bytearray(path.read_bytes())
    damaged[place if place > 0 else damaged.index(struct.pack("<3i", 4, 1, 1)) + 8] = 255
    path.write_bytes(damaged)
    with pytest.raises(dp.InputError, match=r"a\.sav: it cannot be read as an SPSS or Stata file"):
        dp.read(path)


def test_a_report_keeps_a_declared_order_that_is_the_alphabets():
    counts = {"hits": [30, 35, 40], "misses": 20, "false_alarms": 10, "correct_rejections": 40}
    for load, order in ((list("cab"), "cab"), (pd.Categorical(list("cab")), "abc")):
        report = dp.report(
            pd.DataFrame({"load": load, **counts}), by="load", models="evsd", hierarchical=False
        )
        assert report.study.factor("load").levels == tuple(order)
