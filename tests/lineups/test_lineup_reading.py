import numpy as np
import pandas as pd
import pytest

import dprime as dp
from dprime.data.counting.questions import OpenQuestions
from dprime.data.findings import findings
from dprime.errors import InputError


def counts(data):
    return {name: n for name, n in zip(data.categories, data.tabulate().counts[0].tolist(), strict=True) if n}


@pytest.fixture
def witnesses(shared_data):
    table = pd.read_csv(shared_data / "palmer2013_lineups.csv")
    return table.loc[table.index.repeat(table.pop("count"))].reset_index(drop=True)


@pytest.mark.parametrize("name", ["palmer2013_lineups", "gronlund2009_lineups"])
def test_public_lineups(shared_data, name):
    frame, data = pd.read_csv(shared_data / f"{name}.csv"), dp.read(shared_data / f"{name}.csv")
    rank = frame["confidence"] - frame["confidence"][frame["choice"] != "reject"].min() + 1
    answer = frame["choice"] + rank.astype(str).where(frame["choice"] != "reject", "")
    category = frame["culprit"] + frame["lineup_size"].astype(str) + ":" + answer
    assert data.task.name == "lineup"
    assert (
        counts(data) == frame.assign(count=frame.get("count", 1)).groupby(category)["count"].sum().to_dict()
    )
    assert "confidence in it is not used" in str(data)
    assert any("about an equal share" in one for one in findings(data)) == name.startswith("palmer")
    assert counts(dp.read(data.to_frame())) == counts(data)


def test_a_rejection_needs_no_confidence_but_a_choice_does():
    trials = {"culprit": ["TP", "TA", "TA", "TP"], "choice": ["suspect", "none", "foil", "foil"]}
    with pytest.raises(OpenQuestions, match="blank in row 4") as stop:
        dp.read(trials | {"confidence": [2, None, 1, None]})
    data = dp.read(trials | {"confidence": [2, None, 1, None]}, **stop.value.options)
    assert counts(data) == {"absent:reject": 1, "absent:filler1": 1, "present:suspect2": 1}


def test_the_levels_take_the_user_s_labels():
    data = dp.read({"culprit": ["x", "y", "y"], "choice": ["V", "F", "K"]}, signal="x", scale="K,F,V")
    assert counts(data) == {"absent:reject": 1, "absent:filler1": 1, "present:suspect1": 1}
    assert (data.task.label("present"), data.task.answers) == ("x", ("K", "F", "V"))


@pytest.mark.parametrize("innocent", ["designateId", "fillerId"])
def test_the_columns_of_pywitness(witnesses, innocent):
    is_innocent = (witnesses["culprit"] == "absent") & (witnesses["choice"] == "suspect")
    own = {
        "participantId": witnesses.index,
        "lineupSize": 8,
        "targetLineup": "target" + witnesses["culprit"].str.title(),
        "responseType": (witnesses["choice"] + "Id").mask(is_innocent, innocent),
        "confidence": 20 * witnesses["confidence"],
        "accuracy": (witnesses["choice"] == "suspect") & ~is_innocent,
        "delay": witnesses["delay"],
    }
    data, fair = dp.read(pd.DataFrame(own)), innocent == "fillerId"
    assert (data.task.is_fair, data.task.confidences) == (fair, ("20", "40", "60", "80", "100"))
    assert counts(data) == counts(dp.fit(dp.get_model("lineup", fair=fair), witnesses).data)
    # A witness gives one answer, so naming each one changes next to nothing.
    named, unnamed = (
        dp.measures(one, "delay", options={"fair": True}).contrast().to_frame().iloc[0]
        for one in (data, witnesses)
    )
    assert named["estimate"] == pytest.approx(unnamed["estimate"])
    assert named["se"] == pytest.approx(unnamed["se"], rel=0.02)


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, 40)], ids=["clear", "too few to tell"])
def test_sdtlu_counts_confidence_from_the_surest_which_is_asked(witnesses, rows):
    renamed = {"culprit": "culprit_present", "choice": "id_type", "confidence": "conf_level"}
    own = witnesses.assign(confidence=6 - witnesses["confidence"]).rename(columns=renamed)[rows]
    with pytest.raises(OpenQuestions) as stop:
        dp.read(own)
    assert counts(dp.read(own, **stop.value.options)) == counts(dp.read(witnesses[rows]))


def test_a_reversed_scale_is_noticed_under_any_name(witnesses):
    with pytest.raises(OpenQuestions, match="seems to be reversed"):
        dp.read(witnesses.assign(confidence=6 - witnesses["confidence"]))


def test_a_size_that_the_data_lack_is_asked_for_where_it_matters(witnesses):
    data = dp.read(witnesses.drop(columns="lineup_size"))
    with pytest.raises(InputError, match="lineup needs size"):
        dp.fit("lineup", data)
    with pytest.raises(InputError, match="size=6"):
        dp.measures(data, options={"fair": True})
    assert dp.measures(data)["false_id"] == pytest.approx(24 / 452)
    assert dp.measures(data, options={"fair": True, "size": 8})["false_id"] == pytest.approx(187 / 452 / 8)
    assert dp.fit(dp.get_model("lineup", size=8), data).g2 == pytest.approx(dp.fit("lineup", witnesses).g2)
    with pytest.raises(InputError, match="absent6:reject"):
        dp.fit(dp.get_model("lineup", size=6), witnesses)


@pytest.mark.parametrize("source", [dp.read, pd.DataFrame])
def test_a_model_with_all_its_options_takes_the_data(witnesses, source):
    fits = dp.fit(dp.get_model("lineup", size=8, n_confidence=5, fair=True), source(witnesses))
    assert fits.g2 == pytest.approx(7.188, abs=1e-3)
    assert "taken as fair" in str(fits) and "designated" not in str(fits)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("lineup_size", 0, "no size"), ("lineup_size", 6.5, "no size"), ("lineup_size", 1, "row 1")],
)
def test_impossible_lineups_are_named(witnesses, column, value, message):
    witnesses[column] = np.where(witnesses.index == 0, value, witnesses[column])  # a choice of a filler
    with pytest.raises(InputError, match=message):
        dp.read(witnesses)


def test_a_model_of_ratings_does_not_advise_dropping_the_fillers(witnesses):
    with pytest.raises(InputError, match="needs yes/no answers") as stop:
        dp.fit("uvsd", witnesses)
    assert "missing" not in str(stop.value)
