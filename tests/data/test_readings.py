"""Awkward files: each is read rightly, or stops with advice that leads to the right reading."""

import shlex

import numpy as np
import pandas as pd
import pytest

import dprime as dp
from dprime.data.counting.reading import as_data

CLEAN = [390, 250, 200, 170, 97, 93, 136, 101, 152, 169, 201, 441]


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases"


@pytest.fixture
def advised(cli):
    """The message that stops a command, and the JSON of the command with which the message ends."""

    def follow(*arguments):
        stopped = cli(*arguments, "--json")
        assert (stopped.status, stopped.out) == (2, "")
        program, *words = shlex.split(stopped.err.splitlines()[-1])
        assert program == "dprime"
        return stopped.err, cli(*words).json()

    return follow


def dprime_of(data, **options):
    return dp.measures(data, **options).to_frame()["dprime"].tolist()


def near(*values):
    return pytest.approx(list(values), abs=6e-5)


def test_the_stimulus_is_the_column_with_the_answers_labels(cases):
    data = dp.read(cases / "two_stimulus_columns.csv")
    assert dprime_of(data) == near(1.5108)
    assert '"item_type" could also be the stimulus' in " ".join(data.account.reading)


def test_ratings_keep_the_file_s_numbers(cases, cli):
    assert dp.read(cases / "scale_from_zero.csv").task.answers == ("0", "1", "2", "3", "4")
    row = cli("measures", cases / "scale_from_zero.csv", "--yes-from", 3, "--json").json()["measures"][0]
    assert [row["dprime"], row["c"]] == near(1.6427, 0.3536)
    data = dp.read(cases / "unused_label.csv")
    assert "No trial has the rating 1," in str(data)
    assert data.to_frame()["r1"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("text", "options", "answers"),
    [
        ("stimulus,r0,r1,r2 / new,3,2,1 / old,0,1,4", {}, "0,1,2"),
        ("stimulus,r1,r2,r3 / new,1,2,3 / old,4,1,0", {"scale": "3..1"}, "3,2,1"),
        ("stimulus,lo,mid,hi / new,3,2,1 / old,0,1,4", {"response": "lo,mid,hi"}, "lo,mid,hi"),
        ("new0,new1,new2,old0,old1,old2 / 3,2,1,0,1,4", {}, "0,1,2"),
        ("stimulus,rating / a,-1 / a,0 / b,1", {"signal": "b"}, "-1,0,1"),
        ("stimulus,response,conf / old,old,2 / new,new,1", {}, "new 2,new 1,old 1,old 2"),
    ],
)
def test_every_layout_keeps_its_labels_and_its_table_reads_back(read, text, options, answers):
    data = read(text, **options)
    again = dp.read(data.to_frame())
    assert data.task.answers == again.task.answers == tuple(answers.split(","))
    assert again.tabulate().counts.tolist() == data.tabulate().counts.tolist()


def test_an_unused_end(cases, advised):
    message, found = advised("measures", cases / "unused_end.csv")
    assert "--scale 1..6" in message
    assert [found["measures"][0]["dprime"]] == near(1.2478)


def test_reversed_confidence_by_its_labels_or_by_accuracy(cases, advised, tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    pyreadstat.read_sav(cases / "conf_reversed.sav")[0].to_csv(bare := tmp_path / "bare.csv", index=False)
    for path, evidence in ((cases / "conf_reversed.sav", '"very sure"'), (bare, "higher after errors")):
        message, found = advised("check", path)
        assert evidence in message
        assert found["counts"] == CLEAN


@pytest.mark.parametrize(
    ("name", "advice", "rows", "d"),
    [
        ("no_response.sav", "--missing rating=7", 2333, 0.957),
        ("zero_timeout.csv", "--missing rating=0", 2333, 0.957),
        ("two_codes.csv", "--missing rating=-9,-8", 2267, 0.950),
        ("timeout3.csv", "--missing response=3", 2333, 0.957),
        ("timeout2.csv", "--missing response=2", 2333, 0.957),
    ],
)
def test_codes_for_no_answer(cases, advised, name, advice, rows, d):
    message, found = advised("check", cases / name)
    assert advice in message
    assert (found["trials"], found["ratings"]) == (rows, 6)
    fitted = dp.fit("uvsd", dp.from_counts(noise=found["counts"][:6], signal=found["counts"][6:]))
    assert fitted.to_frame()["d"].item() == pytest.approx(d, abs=6e-4)


def test_a_bare_missing_code_does_not_take_valid_confidence_with_it(cases, advised):
    assert advised("check", cases / "timeout2.csv", "--missing", 2)[1]["trials"] == 2333


def test_stray_keys_are_named_together_with_the_other_open_question(cases, advised):
    message, found = advised("measures", cases / "stray_keys.csv")
    assert "2 questions" in message
    assert '"3", "4" and "5"' in message
    assert [found["measures"][0]["dprime"]] == near(1.5161)


def test_training_is_practice(cases, advised):
    assert [advised("measures", cases / "training_flag.csv")[1]["measures"][0]["dprime"]] == near(1.8781)


def test_practice_in_files_of_its_own(write, advised):
    for name in ("anna_practice", "anna_test", "ben_practice", "ben_test"):
        path = write(f"subject,stimulus,response\n{name[0]},old,old\n{name[0]},new,new\n", f"{name}.csv")
    assert advised("check", path.parent)[1]["trials"] == 4


def test_a_training_group_and_the_word_train_are_no_practice():
    frame = pd.read_csv(dp.example())
    people, words = pd.factorize(frame["participant"])[0], ["train", "practice", *"abcdefghijklmn"]
    frame = frame.assign(arm=np.where(people < 3, "training", "control"), word=np.resize(words, len(frame)))
    assert dp.read(frame).trials == len(frame)


def test_a_trial_counter_called_count(cases, advised):
    assert advised("check", cases / "count_column.csv")[1]["counts"] == CLEAN


def test_spss_weights_and_declared_missing_codes(cases, cli):
    weighted = dp.read(cases / "weighted.sav")
    assert (weighted.trials, round(dprime_of(weighted)[0], 3)) == (200, 2.073)
    assert "--missing response=9" in cli("check", cases / "user_missing.sav", "--yes", 1).err
    found = cli("check", cases / "user_missing.sav", "--yes", 1, "--missing", 9, "--json").json()
    assert (found["trials"], found["counts"][2]) == (37, 6)


def test_value_labels_give_the_ends_and_the_direction_of_a_scale(tmp_path, advised):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"stimulus": ["old", "old", "new", "new"], "rating": [2.0, 3, 3, 4]})
    pyreadstat.write_sav(
        frame, path := tmp_path / "a.sav", variable_value_labels={"rating": {1: "sure old", 6: "sure new"}}
    )
    assert advised("check", path)[1]["counts"] == [0, 0, 1, 1, 0, 0, 0, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("outcome_labels.csv", {}),
        ("outcome_labels.csv", {"accuracy": "acc"}),
        ("outcome_labels.csv", {"response": "acc"}),
        ("outcome_only.csv", {}),
    ],
)
def test_a_column_of_outcomes(cases, name, options):
    assert dp.read(cases / name, **options).tabulate().counts.tolist() == [[14, 6, 4, 16]]


def test_outcomes_under_any_names(cases, counts, write, advised):
    assert dprime_of(dp.read(cases / "count_names.csv"), by="sub") == near(1.3660, 1.9560)
    assert counts("x / T / T / V / FA / KZ", outcomes="T,V,FA,KZ") == [1, 1, 1, 2]
    path = write("sub,treffer,verpasst,alarm,korrekt\n1,16,4,6,14\n2,18,2,5,15\n")
    message, found = advised("measures", path, "--by", "sub")
    assert "--outcomes treffer,verpasst,alarm,korrekt" in message
    assert [row["dprime"] for row in found["measures"]] == near(1.3660, 1.9560)


def test_a_plugin_s_name_is_no_stimulus(cases):
    data = dp.read(cases / "jspsych_4afc.csv")
    assert data.tabulate().counts.tolist() == [[24, 16]]
    assert dprime_of(data, alternatives=4) == near(1.1532)


@pytest.mark.parametrize(
    ("categories", "shown"),
    [
        (["b", "a", "d", "c"], "b = 75, a = 25, d = 30 and c = 20"),
        (["CR", "FA", "Hit", "Miss"], "CR = 20, FA = 30, Hit = 75 and Miss = 25"),
    ],
)
def test_typed_counts_show_where_they_went(categories, shown):
    assert shown in " ".join(as_data([75, 25, 30, 20], categories).account.sentences())


def test_a_class_of_several_labels_is_a_condition(cases, read):
    data = dp.read(cases / "three_classes.csv", signal="target", noise="lure,foil")
    assert dprime_of(data, by="stimulus") == near(1.8781, 0.8416)
    assert (data.task.label("signal"), data.task.label("noise")) == ("target", "foil/lure")
    text = "stimulus,said_old,said_new / strong,34,6 / weak,26,14 / new,8,32"
    assert dprime_of(read(text, signal="weak,strong"), by="stimulus") == near(1.8781, 1.2269)


def test_participants_by_another_name_or_by_structure(cases, advised, tmp_path):
    assert dp.read(cases / "participant_code.csv").participant == "participant_code"
    frame = pd.read_csv(cases / "participant_code.csv").rename(columns={"participant_code": "kennung"})
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    assert len(advised("check", path)[1]["participants"]) == 20
    assert dp.read(path, participant=False).participant is None
    assert dp.read(frame.rename(columns={"kennung": "block"})).participant is None


def test_ids_that_each_group_counts_from_one(cases, advised, cli):
    found = advised("check", cases / "reused_ids", "--by", "group")[1]["study"]
    assert (found["participants"], found["factors"][0]["within_participants"]) == (20, False)
    assert (
        len(
            cli("check", cases / "reused_ids", "--participant", "participant", "--json").json()[
                "participants"
            ]
        )
        == 10
    )


def test_an_id_of_items_names_no_participants():
    frame = pd.read_csv(dp.example()).drop(columns="participant")
    assert dp.read(frame[["stimulus", "rating"]].assign(id=range(len(frame)))).participant is None


def test_check_shows_the_named_study_or_else_the_likely_conditions(cli, tmp_path):
    frame = pd.read_csv(dp.example())
    right = (frame["rating"] > 3) == (frame["stimulus"] == "old")
    frame.assign(ok=right, rtBin=frame.index % 3, payoff=frame.index % 2).to_csv(
        path := tmp_path / "a.csv", index=False
    )

    def roles(*options):
        return {
            one["column"]: one["role"]
            for one in cli("check", path, *options, "--json").json()["study"]["factors"]
        }

    assert roles() == {"condition": "condition", "payoff": "condition"}
    assert roles("--bias-by", "payoff", "--strength-by", "condition") == {
        "payoff": "bias",
        "condition": "strength",
    }


def test_ratings_are_not_taken_for_the_first_tree_s_categories(counts):
    categories = [f"{side}:{rating}" for side in ("noise", "signal") for rating in (1, 2, 3)]
    text = "stimulus,x / old,3 / old,2 / new,1"
    assert counts(text, response="x", categories=categories) == [1, 0, 0, 0, 1, 1]


def test_reversed_confidence_in_a_forced_choice(refusal):
    rows = "1,1,80 / 1,2,40 / 1,3,20 / 0,1,5 / 0,2,15 / 0,3,30"
    assert "--confidence-scale 3..1" in refusal(f"correct,confidence,count / {rows}")
