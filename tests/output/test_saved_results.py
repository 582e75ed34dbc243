import dataclasses
import io
import json
import pkgutil
import shutil
import zipfile
from importlib import import_module
from inspect import isabstract
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies

import dprime as dp
from dprime.formulas.specification import Specification
from dprime.models.description import Catalogue, Description
from dprime.output.archive.records import RECORDS, VERSION
from dprime.output.figures import kinds
from dprime.output.strict_json import dumps
from dprime.result import Result

SAVED = Path(__file__).with_name("saved")
KEPT = sorted(SAVED.glob("v*/*.dprime"))


def assert_same(ours, theirs):
    if isinstance(ours, np.generic):
        ours = ours.item()
    assert type(ours) is type(theirs)
    if isinstance(ours, pd.DataFrame):
        pd.testing.assert_frame_equal(
            ours, theirs, check_column_type=False, check_index_type=False, check_exact=True
        )
    elif isinstance(ours, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    elif isinstance(ours, dp.Model):
        assert (ours.name, ours.options, ours.definition) == (theirs.name, theirs.options, theirs.definition)
    elif isinstance(ours, Specification):
        assert_same(ours.model, theirs.model)
        assert (ours.values, ours.formulas) == (theirs.values, theirs.formulas)
        assert [(p.name, p.bounds) for p in ours.free] == [(p.name, p.bounds) for p in theirs.free]
    elif dataclasses.is_dataclass(ours):
        for field in dataclasses.fields(ours):
            assert_same(getattr(ours, field.name), getattr(theirs, field.name))
    elif isinstance(ours, dict):
        assert_same(list(ours.items()), list(theirs.items()))
    elif isinstance(ours, tuple | list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == theirs or (ours != ours and theirs != theirs)


def reloaded(result, folder, keep="*"):
    dp.save(result, folder / "result.dprime", keep=keep)
    return dp.load(folder / "result.dprime")


def test_a_loaded_result_equals_the_fresh_one(examples, example_name, tmp_path):
    fresh = examples.fresh(example_name)
    loaded = reloaded(fresh, tmp_path)
    assert_same(fresh, loaded)
    assert (repr(loaded), loaded._repr_html_(), kinds(loaded)) == (
        repr(fresh),
        fresh._repr_html_(),
        kinds(fresh),
    )
    assert dumps(loaded.to_dict()) == dumps(fresh.to_dict())
    dp.save(loaded, tmp_path / "again.dprime", keep="*")
    assert (tmp_path / "again.dprime").read_bytes() == (tmp_path / "result.dprime").read_bytes()
    for extension in (".csv", ".xlsx", ".md", ".tex", ".json"):
        loaded.save(tmp_path / f"table{extension}")


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_every_version_still_give_their_numbers(path, tmp_path):
    dp.load(path).save(tmp_path / "now.csv")
    then, now = pd.read_csv(path.with_suffix(".csv")), pd.read_csv(tmp_path / "now.csv")
    assert len(then)
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-6)


def test_no_stored_field_is_ever_dropped(examples):
    promised = json.loads((SAVED / f"v{VERSION}" / "fields.json").read_text("utf-8"))
    assert all(set(names) <= set(examples.stored_fields()[name]) for name, names in promised.items())


def test_every_attribute_is_stored():
    of_the_reading = {"source_table": {"paths", "without_trials"}}
    for name, record in RECORDS.items():
        stored = {field.attribute for field in record.fields.values()}
        attributes = {field.name for field in dataclasses.fields(record.kind)}
        assert attributes - stored == of_the_reading.get(name, set()), "Add it to archive/records.py."


def test_every_version_and_stored_class_has_a_kept_file():
    assert {path.parent.name for path in KEPT} == {f"v{version + 1}" for version in range(VERSION)}
    documents = [json.loads(zipfile.Path(path, "result.json").read_bytes()) for path in KEPT]
    held = {entry["class"] for document in documents for entry in document["objects"]}
    assert set(RECORDS) - held <= {"input_file"}  # the examples read no file


def test_every_class_of_result_can_be_stored():
    for module in pkgutil.walk_packages(dp.__path__, "dprime."):
        if module.name != "dprime.__main__":
            import_module(module.name)
    found, waiting = set(), [Result]
    while waiting:
        found.add(kind := waiting.pop())
        waiting += kind.__subclasses__()
    results = {kind for kind in found if not isabstract(kind) and kind.__module__.startswith("dprime.")}
    results = {kind for kind in results if not kind.__module__.startswith("dprime.cli")}  # only for printing
    assert results - {record.kind for record in RECORDS.values()} == {
        Catalogue,
        Description,
    }  # these describe models


def test_the_format_is_read_without_dprime(examples, tmp_path):
    fits = examples.fresh("fits")
    fits.save(tmp_path / "fits.dprime")
    with zipfile.ZipFile(tmp_path / "fits.dprime") as archive:
        document = json.loads(archive.read("result.json"), parse_constant=pytest.fail)
        fields = document["objects"][document["result"]["object"]]["fields"]
        np.testing.assert_array_equal(np.load(io.BytesIO(archive.read(fields["g2"]["array"]))), fits.g2)
    assert fields["probabilities"]["axes"] == ["cell", "category"]
    assert (document["format"], document["version"], fields["by"]) == ("dprime", VERSION, ["participant"])


def test_rivals_share_one_copy_of_their_data(examples, tmp_path):
    loaded = reloaded(examples.fresh("comparison"), tmp_path)
    assert loaded["evsd"].data.rows is loaded["uvsd"].data.rows is loaded.pooled["uvsd"].data.rows


def test_a_loaded_result_is_analysed_further(examples, tmp_path):
    fits = reloaded(examples.fresh("fits-own-model"), tmp_path)
    np.testing.assert_allclose(dp.fit(fits.model, fits.data, "condition").g2, fits.g2)
    assert dp.compare([fits, "evsd"]).names == ("even_steps", "evsd")
    posterior = reloaded(examples.fresh("posterior"), tmp_path)
    assert_same(examples.fresh("contrasts").to_frame(), posterior.contrast("d").to_frame())


def test_the_input_files_are_not_needed_and_their_hashes_are_kept(examples, tmp_path):
    (inputs := tmp_path / "inputs").mkdir()
    examples.tree_counts().to_csv(inputs / "counts.csv", index=False)
    (inputs / "tree.eqn").write_text(examples.TREE)
    (inputs / "held.restr").write_text("g = 0.3")
    fits = dp.fit(inputs / "tree.eqn", inputs / "counts.csv", restrict=inputs / "held.restr")
    fits.save(tmp_path / "fits.dprime")
    shutil.rmtree(inputs)
    loaded = dp.load(tmp_path / "fits.dprime")
    assert repr(loaded) == repr(fits) and "g = 0.3" in repr(loaded)
    assert len(loaded.data.account.files[0].sha256) == 64


_scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
_dtypes = st.sampled_from(["?", "i1", "u2", "i8", "f4", "f8", "U3"])
_arrays = numpy_strategies.arrays(_dtypes, numpy_strategies.array_shapes(min_dims=0, min_side=0, max_side=3))
_values = st.recursive(
    _scalars | _arrays | _arrays.map(np.transpose),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from(["object", "array", "dict", "", 1, (1, "a")]), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(value=_values)
def test_any_plain_value_comes_back(examples, tmp_path_factory, value):
    fits = dataclasses.replace(examples.fresh("fits-model-file"), seconds={"any": value})
    assert_same(value, reloaded(fits, tmp_path_factory.getbasetemp()).seconds["any"])


def test_any_plain_frame_comes_back(examples, tmp_path):
    columns = {
        "text": ["a", None, "$x$"],
        "count": pd.array([1, None, 3], dtype="Int64"),
        "labels": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
        "flag": [True, False, True],
    }
    frame = pd.DataFrame(columns, index=[4, 2, 9]).set_axis(["x", "x", 3, "y"], axis=1)
    fits = dataclasses.replace(examples.fresh("fits-model-file"), intervals=frame)
    assert_same(frame, reloaded(fits, tmp_path).intervals)


def test_what_cannot_be_stored_is_refused_and_nothing_is_written(examples, tmp_path):
    fits = dataclasses.replace(examples.fresh("fits"), seconds={"any": print})
    with pytest.raises(dp.InputError, match="cannot hold a builtin_function"):
        fits.save(tmp_path / "fits.dprime")
    assert not list(tmp_path.iterdir())


def test_very_regular_data_are_not_taken_for_a_zip_bomb(tmp_path):
    data = dp.from_counts([5, 5, 5, 5])
    rows = 1_000_000
    regular = {
        "rows": pd.DataFrame(index=range(rows)),
        "category": np.zeros(rows, int),
        "count": np.ones(rows, int),
    }
    assert reloaded(dataclasses.replace(data, **regular), tmp_path).trials == rows


def test_what_is_left_out_changes_nothing_that_a_result_says(examples, example_name, tmp_path):
    fresh = examples.fresh(example_name)
    loaded = reloaded(fresh, tmp_path, keep=())
    assert dumps(loaded.to_dict()) == dumps(fresh.to_dict())
    assert repr(loaded) == repr(fresh)


def test_a_shared_file_holds_no_folders_and_no_unused_columns(examples, tmp_path):
    (folder := tmp_path / "private folder").mkdir()
    counts = examples.tree_counts().assign(email=["ann@example.org", "bo@example.org", "cy@example.org"])
    counts.to_csv(source := folder / "counts.csv", index=False)
    (folder / "tree.eqn").write_text(examples.TREE)
    report = dp.report(source, models=f"mine: {folder / 'tree.eqn'}; g = 0.3", draws=20, progress=False)
    loaded = reloaded(report, tmp_path, keep=())
    with zipfile.ZipFile(tmp_path / "result.dprime") as archive:
        content = b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")
    assert b"private" not in content and b"example.org" not in content and b"counts.csv" in content
    assert '--model "mine: tree.eqn; g = 0.3"' in loaded.command
    with pytest.raises(dp.InputError, match=r'not saved with this result.*keep="email"'):
        loaded.posterior.predict(by="email")
    with pytest.raises(dp.InputError, match="is an input of this result"):
        loaded.save(source)
    assert reloaded(report, tmp_path, keep="EMAIL").posterior.predict(by="email", draws=5).groups.shape == (
        3,
        1,
    )


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["result.json"])
    change(document["objects"][-1], members)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in (members | {"result.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return dp.load(target)


def test_draws_are_read_by_their_labels_and_later_fields_are_passed_over(examples, tmp_path):
    posterior = examples.fresh("posterior")
    posterior.save(tmp_path / "first.dprime")

    def backwards(entry, members):
        assert entry["labels"]["value"][0] == ["fixed", "d", "Intercept"]
        assert entry["labels"]["value"][-1] == ["effect", "participant", "d", "condition=shallow", "p4"]
        entry["labels"]["value"].reverse()
        entry["fields"]["of_a_later_version"] = 1
        np.save(content := io.BytesIO(), posterior.draws[..., ::-1])
        members[entry["fields"]["draws"]["array"]] = content.getvalue()

    loaded = rewritten(tmp_path / "first.dprime", tmp_path / "second.dprime", backwards)
    np.testing.assert_array_equal(loaded.draws, posterior.draws)


def test_results_of_format_1_keep_their_formulas_and_answer_new_questions_alike():
    fits, posterior = (dp.load(SAVED / "v1" / f"{name}.dprime") for name in ("fits", "posterior"))
    assert fits.to_dict()["formulas"] == ["d ~ 0 + condition"]
    assert posterior.to_dict()["formulas"] == ["d ~ condition + (1 + condition | participant)"]
    asked = {
        "posterior-estimates": posterior.estimates(by="participant"),
        "contrasts": posterior.contrast("d"),
    }
    for name, answer in asked.items():
        then = pd.read_csv(SAVED / "v1" / f"{name}.csv")
        np.testing.assert_allclose(answer.to_frame()[["mean", "lower"]], then[["mean", "lower"]], rtol=1e-9)
    assert "<h2" in dp.load(SAVED / "v1" / "report.dprime").html
