"""A new task needs its declaration and a line in the registry, and nothing in the reader."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import dprime as dp
from dprime.tasks.columns import Column
from dprime.tasks.task import Task

PAIR = {"same": "", "different": "diff"}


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
    page = (
        (Path(__file__).parents[2] / "docs" / "architecture.md")
        .read_text("utf-8")
        .partition("## Add a task")[2]
    )
    exec("".join(re.findall(r"(?ms)^```python\n(.*?)^```", page)), made := {})
    assert made["data"].task.name == dp.read(made["simulated"]).task.name == "dissociation"
    assert made["data"].task.label("inclusion") == "inc"
    assert made["measured"][["recollection", "automatic"]].to_numpy()[0] == pytest.approx([0.4, 1 / 3])
    assert made["fitted"].to_frame()[["R", "A"]].to_numpy()[0] == pytest.approx([0.4, 1 / 3], abs=1e-5)
    assert made["recovered"].to_frame()[["R", "A"]].to_numpy()[0] == pytest.approx([0.4, 0.3], abs=0.03)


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
    registry.insert(0, SameDifferent)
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
