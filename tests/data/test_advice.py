"""Advice leads to the true counts, and clean studies need none. DPRIME_STUDIES sets how many are tried."""

import ast
import json
import os
import pickle
import shlex

import numpy as np
import pytest

import dprime as dp
from dprime.data.counting.options import Options
from dprime.data.counting.questions import OpenQuestions
from tests.data.studies import clean, disguised

STUDIES = int(os.environ.get("DPRIME_STUDIES", "100"))


def answer(question, truth):
    """The choice that fits what the author knows; where that says nothing, the first."""
    for choice in question.choices:
        known = [truth[name] == value for name, value in choice.options.items() if name in truth]
        if known and all(known):
            return choice
    assert not set(question.choices[0].options) & set(truth), f"the right choice is not offered: {question}"
    return question.choices[0]


@pytest.mark.parametrize("seed", range(STUDIES // 10))
def test_following_the_advice_gives_the_true_counts(seed, cli, tmp_path):
    study, options = disguised(seed), Options()
    study.frame.to_csv(path := tmp_path / "study.csv", index=False)
    for _ in range(4):
        try:
            data = dp.read(path, **options.given())
            break
        except OpenQuestions as stop:
            for question in stop.questions:
                if question.assumes.items() <= options.given().items():
                    options = options.extended(answer(question, study.truth).options)
    assert data.tabulate().counts.tolist() == [study.counts]
    assert len(data.tabulate("participant").cells) == study.people

    if "signal" not in study.truth:  # which no data can tell; all else is pasted as it is printed
        outcome = cli("check", path, "--json")
        for _ in range(3):
            if outcome.status:
                outcome = cli(*shlex.split(outcome.err.splitlines()[-1])[1:])
        assert outcome.json()["counts"] == study.counts


def test_at_most_one_clean_study_in_a_hundred_stops():
    needless = []
    for seed in range(STUDIES):
        frame = clean(seed).frame
        try:
            dp.read(frame)
        except dp.InputError as error:
            # With its lowest ratings unused, nobody could know where the scale begins.
            if "rating" not in frame or frame["rating"].min() <= 1:
                needless.append(f"{seed}: {error}")
    assert len(needless) <= STUDIES / 100, "\n".join(needless)


MESSY = "phase,kind,key,sure\npractice,a,f,1\nmain,a,f,2\nmain,b,j,2\nmain,b,NA,1\nmain,b,j,1\nmain,a,f,1\n"


def test_all_open_questions_are_asked_at_once_and_are_data(write):
    with pytest.raises(OpenQuestions) as stop:
        dp.read(write(MESSY), stimulus="kind", response="key")
    questions = json.loads(json.dumps([question.to_dict() for question in stop.value.questions]))
    assert [[choice["options"] for choice in question["choices"]] for question in questions] == [
        [{"where": "phase!=practice"}, {"keep_practice": True}],
        [{"signal": "b"}, {"signal": "a"}],
        [{"missing": "key=NA"}],
        [{"yes": "j"}, {"yes": "f"}],
    ]
    assert "--" not in str(stop.value).replace(str(write(MESSY)), "")
    assert str(pickle.loads(pickle.dumps(stop.value))) == str(stop.value)

    call = ast.parse(str(stop.value).splitlines()[-1].strip()).body[0].value
    keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    assert dp.read(ast.literal_eval(call.args[0]), **keywords).tabulate().counts.tolist() == [[2, 0, 0, 2]]


def test_the_command_to_paste_keeps_the_user_s_other_options(cli, write):
    path = write(MESSY, "it's here.csv")
    stopped = cli(
        "fit", path, "--stimulus", "kind", "--response", "key", "-m", "evsd", "-f", "d ~ 1", "--json"
    )
    words = shlex.split(stopped.err.splitlines()[-1])
    assert {"fit", str(path), "evsd", "d ~ 1", "--json", "phase!=practice"} <= set(words)
    assert cli(*words[1:]).json()["data"]["rows_used"] == 4


def test_a_choice_that_would_be_refused_is_not_offered(refusal):
    message = refusal("stimulus,resp,answer / old,old,x / new,new,x / old,new,x", yes="old", scale="new,old")
    assert "--response resp" in message
    assert "--response answer" not in message


def test_a_reversed_slider(read):
    random = np.random.default_rng(1)
    signal = random.random(600) < 0.5
    evidence = random.normal(signal * 2 - 1)
    frame = {"stimulus": signal, "response": evidence > 0, "confidence": 5 - np.abs(evidence)}
    with pytest.raises(OpenQuestions, match='confidence_scale="descending"'):
        dp.read(frame, bins=3)
    upright = dp.read(frame | {"confidence": np.abs(evidence)}, bins=3)
    assert (dp.read(frame, bins=3, confidence_scale="descending").category == upright.category).all()
