"""Simulated studies, and the ways in which people save them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass
class Study:
    frame: pd.DataFrame
    counts: list  # of each category, over all participants
    people: int
    truth: dict = field(default_factory=dict)  # what its author knows, as keywords of `read`


def clean(seed, *, sound=False):
    """Of any size, sensitivity and use of the scale; or `sound`, with enough good trials to find codes."""
    random = np.random.default_rng(seed)
    people = int(random.choice([4, 8, 20] if sound else [1, 1, 2, 5, 12, 30]))
    trials = int(random.choice([200, 400] if sound else [20, 40, 100, 300, 1000]))
    folded = random.random() < 0.35
    ratings = int(
        random.choice(
            [4, 6, 8, 10] if folded else [2, 4, 6, 6, 8] if sound else [2, 2, 3, 4, 5, 6, 6, 7, 8, 10]
        )
    )
    d = random.uniform(1, 2) if sound else random.choice([0, 0.2, 0.5, 1, 1.5, 2.5])
    shift = 0 if sound else random.choice([0, 0, random.uniform(-1, 1)])
    gaps = random.uniform(0.5, 1.5, ratings - 1) * (2 if sound else random.uniform(1.5, 4)) / ratings
    cuts = np.cumsum(gaps) - np.cumsum(gaps)[(ratings - 2) // 2] + d / 2 + shift
    person = np.arange(people).repeat(trials)
    signal = random.random(len(person)) < (0.5 if sound else random.choice([0.5, 0.5, 0.25, 0.75]))
    mean = signal * random.normal(d, 0.3, people)[person] + random.normal(0, 0.25, people)[person]
    evidence = random.normal(mean, np.where(signal, random.uniform(1, 1.3 if sound else 1.5), 1))
    rating = np.searchsorted(cuts, evidence)
    frame = pd.DataFrame(
        {
            "participant": person + 1,
            "trial": np.tile(np.arange(trials) + 1, people),
            "condition": random.choice(["deep", "shallow"], len(person)),
            "stimulus": np.where(signal, "old", "new"),
        }
    )
    yes = 2 * rating >= ratings
    if folded or ratings == 2:
        frame["response"] = np.where(yes, "old", "new")
    else:
        frame["rating"] = rating + (random.random() < 0.8 or sound)
    if folded:
        frame["confidence"] = np.where(yes, rating - ratings // 2 + 1, ratings // 2 - rating)
    frame["rt"] = random.lognormal(0, 0.3, len(frame)).round(4)
    return Study(frame, np.bincount(signal * ratings + rating, minlength=2 * ratings).tolist(), people)


def _with_rows(study, random, share, **values):
    """With further rows, which are copies of random ones except in these columns."""
    extra = study.frame.sample(frac=share, random_state=random).assign(**values)
    study.frame = pd.concat([study.frame, extra]).sort_index(kind="stable").reset_index(drop=True)


def reversed_confidence(study, random):
    if "confidence" in study.frame:
        most = study.frame["confidence"].max()
        study.frame["confidence"] = most + 1 - study.frame["confidence"]


def keys(study, random):
    if "response" in study.frame:
        no, yes = [("f", "j"), ("j", "f"), (1, 2), (2, 1), (70, 74)][random.integers(5)]
        study.frame["response"] = study.frame["response"].map({"new": no, "old": yes})
        study.truth["yes"] = str(yes)


def coded_classes(study, random):
    noise, signal = [("A", "B"), ("B", "A"), ("rot", "blau"), (0, 90)][random.integers(4)]
    study.frame["stimulus"] = study.frame["stimulus"].map({"new": noise, "old": signal})
    study.truth["signal"] = str(signal)
    study.truth.setdefault("yes", "old")


def lost_trials(study, random):
    if "rating" in study.frame:
        codes = [0, study.frame["rating"].max() + 1, 99, -1, -9, "NA", "timeout", None]
        _with_rows(study, random, 0.05, rating=codes[random.integers(len(codes))])
    else:
        _with_rows(
            study, random, 0.04, response=[3, 9, -1, "NA", "timeout", "space", None][random.integers(7)]
        )


def practice(study, random):
    column, test, other = [
        ("phase", "test", "practice"),
        ("part", "main", "training_block"),
        ("Training", 0, 1),
        ("isPractice", False, True),
    ][random.integers(4)]
    study.frame[column] = test
    _with_rows(study, random, 0.1, **{column: other})


def counter(study, random):
    study.frame["count"] = np.arange(len(study.frame)) % 6 + 1
    study.truth["count"] = False


def reused_ids(study, random):
    group, number = np.divmod(study.frame["participant"] - 1, study.people // 2)
    study.frame = study.frame.assign(participant=number + 1, group=np.where(group, "older", "younger"))


def other_names(study, random):
    names = {"stimulus": "Reiz", "response": "Taste", "rating": "Urteil", "participant": "Kennung"}
    if "group" in study.frame:
        del names["participant"]
    for column in random.choice(list(names), 2, replace=False):
        if column in study.frame:
            study.frame = study.frame.rename(columns={column: names[column]})
            study.truth["response" if column == "rating" else column] = names[column]


DISGUISES = (
    reversed_confidence,
    keys,
    coded_classes,
    lost_trials,
    practice,
    counter,
    reused_ids,
    other_names,
)


def disguised(seed):
    study, random = clean(seed, sound=True), np.random.default_rng([seed, 1])
    for disguise in DISGUISES:
        if random.random() < 0.4:
            disguise(study, random)
    return study
