"""A new task needs its declaration and a line in the registry, and nothing in the reader."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import dprime as dp
from dprime.data.counting.questions import OpenQuestions
from dprime.tasks.columns import CONFIDENCE, Column
from dprime.tasks.task import Task

CULPRIT = Column("culprit", "stimulus", "culprit targetlineup", {"absent": "ta 0", "present": "tp 1"})
CHOICE = Column("choice", "response", "choice", {"reject": "none", "filler": "foil", "suspect": ""})
SIZE = Column("size", None, "lineupsize", optional=True)
PAIR = {"same": "", "different": "diff"}


class Lineup(Task):
    name = "lineup"
    layouts = ((CULPRIT, SIZE, CHOICE, CONFIDENCE),)

    @classmethod
    def recognises(cls, categories):
        return all(re.fullmatch(r"(absent|present)\d*:(reject|filler|suspect)\d*", one) for one in categories)

    @classmethod
    def category(cls, trial):
        confidence = "" if trial["choice"] == "reject" else trial.get("confidence", "")
        return f"{trial['culprit']}{trial.get('size', '')}:{trial['choice']}{confidence}"


class SameDifferent(Task):
    name = "same_different"
    answer = Column("response", "response", "response", PAIR)
    first = Column("first", "stimulus", "first")
    layouts = (
        (Column("pair", "stimulus", "pair stimulus", PAIR), answer),
        (first, replace(first, role="second", names="second"), answer),
    )

    @classmethod
    def category(cls, trial):
        pair = trial.get("pair") or ("same" if trial["first"] == trial["second"] else "different")
        return f"{pair}:{trial['response']}"


def counts(data):
    return {name: n for name, n in zip(data.categories, data.tabulate().counts[0].tolist(), strict=True) if n}


def test_the_manual_s_example_is_read_measured_fitted_and_simulated():
    page = (Path(__file__).parents[2] / "docs" / "adding-a-task.md").read_text("utf-8")
    exec("".join(re.findall(r"(?ms)^```python\n(.*?)^```", page)), made := {})
    assert made["data"].task.name == dp.read(made["simulated"]).task.name == "dissociation"
    assert made["data"].task.label("inclusion") == "inc"
    assert made["measured"][["recollection", "automatic"]].to_numpy()[0] == pytest.approx([0.4, 1 / 3])
    assert made["fitted"].to_frame()[["R", "A"]].to_numpy()[0] == pytest.approx([0.4, 1 / 3], abs=1e-5)
    assert made["recovered"].to_frame()[["R", "A"]].to_numpy()[0] == pytest.approx([0.4, 0.3], abs=0.03)


@pytest.mark.parametrize("name", ["palmer2013_lineups", "gronlund2009_lineups"])
def test_public_lineups(registry, shared_data, name):
    registry.append(Lineup)
    frame, data = pd.read_csv(shared_data / f"{name}.csv"), dp.read(shared_data / f"{name}.csv")
    rank = frame["confidence"] - frame["confidence"][frame["choice"] != "reject"].min() + 1
    answer = frame["choice"] + rank.astype(str).where(frame["choice"] != "reject", "")
    category = frame["culprit"] + frame["lineup_size"].astype(str) + ":" + answer
    assert data.task.name == "lineup"
    assert (
        counts(data) == frame.assign(count=frame.get("count", 1)).groupby(category)["count"].sum().to_dict()
    )


def test_a_rejection_needs_no_confidence_but_a_choice_does(registry):
    registry.append(Lineup)
    trials = {"culprit": ["TP", "TA", "TA", "TP"], "choice": ["suspect", "none", "foil", "foil"]}
    with pytest.raises(OpenQuestions, match="blank in row 4") as stop:
        dp.read(trials | {"confidence": [2, None, 1, None]})
    data = dp.read(trials | {"confidence": [2, None, 1, None]}, **stop.value.options)
    assert counts(data) == {"absent:reject": 1, "absent:filler1": 1, "present:suspect2": 1}


def test_a_task_s_levels_take_the_user_s_labels(registry):
    registry.append(Lineup)
    trials = {"culprit": ["x", "y", "y"], "choice": ["V", "F", "K"]}
    data = dp.read(trials, signal="x", scale="K,F,V")
    assert counts(data) == {"absent:reject": 1, "absent:filler": 1, "present:suspect": 1}
    assert (data.task.label("present"), data.task.answers) == ("x", ("K", "F", "V"))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ({"stimulus": ["same", "same", "diff"], "response": ["same", "diff", "diff"]}, {}),
        ({"first": ["a", "b", "a"], "second": ["a", "b", "b"], "response": ["same", "diff", "diff"]}, {}),
        ({"x": [1, 2, 1], "y": [1, 2, 2], "response": ["same", "diff", "diff"]}, {"stimulus": "x,y"}),
        ({"pair": ["same", "diff"], "same": [1, 0], "different": [1, 1]}, {}),
    ],
)
def test_same_different_in_several_layouts(registry, table, options):
    registry.append(SameDifferent)
    data = dp.read(table, **options)
    assert data.task.name == "same_different"
    assert counts(data) == {"same:same": 1, "same:different": 1, "different:different": 1}
    assert counts(dp.read(data.to_frame(), categories=data.categories)) == counts(data)


@pytest.mark.parametrize(
    ("table", "name", "expected"),
    [
        ({"rank": [1, 3, 1]}, "ranking", {"rank1": 2, "rank3": 1}),
        ({"correct": [1, 0, 1]}, "forced_choice", {"correct": 2, "incorrect": 1}),
        ({"n_correct": [7], "n": [10]}, "forced_choice", {"correct": 7, "incorrect": 3}),
        ({"source": list("ABC"), "response": list("ACB")}, "source_memory", {"A_A": 1, "B_C": 1, "C_B": 1}),
        (
            {"stimulus": ["old", "new", "old"], "response": ["remember", "new", "know"]},
            "remember_know",
            {"noise:new": 1, "signal:know": 1, "signal:remember": 1},
        ),
    ],
)
def test_the_built_in_tasks_are_known_by_their_columns(table, name, expected):
    data = dp.read(table)
    assert (data.task.name, counts(data)) == (name, expected)
