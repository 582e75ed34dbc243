"""The column names and labels that need no explaining. Each task declares those of its own columns."""

from __future__ import annotations

import re

from dprime.data.tables.spelling import find_column as find_column
from dprime.data.tables.spelling import plain as plain
from dprime.data.tables.spelling import usual as usual
from dprime.tasks import choice, columns, detection


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _with_endings(nouns: str) -> tuple[str, ...]:
    endings = ("", *_words("id idx nr no num number code name label index"))
    return tuple(noun + ending for noun in nouns.split() for ending in endings)


# Column names, as `plain` spells them. Where there are tiers, a name in an earlier one is preferred.
PARTICIPANT = (
    _words(
        "participant participantid participantnr participantnumber subject subjectid subjectnr subjectnumber "
        "subj subjid subjidx subid observer"
    ),
    _words("sbj pid ppn vpn pseudonym prolificpid workerid")
    + _with_endings("participant subject subj sub observer ppt pp vp person reader rater proband respondent")
    + _with_endings("assessor panelist panellist judge taster consumer"),
    ("id",),
)
CASE = _with_endings("case")
ITEM = (
    _words("item itemid itemnr itemnumber itemno stimulusid stimid") + CASE,
    _words("word image picture face probe testword testitem imagefile"),
    _words("stimulus stimuli stim"),
)
SCORE = _words("score scores probability likelihood suspicion")
COUNT = (("count", "counts"), _words("freq frequency n ntrials trials"), ("weight", "weights"))
TOTAL = (_words("ntotal ntrials trials total n"),)
TRIAL = (_with_endings("trial") + _words("trialn trialcount"),)
DESIGN = _words(
    "trial trialindex trialnumber block session run item age group condition cond study experiment dataset "
    "file list rt sex gender total"
)

STIMULUS, RESPONSE, CONFIDENCE = columns.STIMULUS.tiers, columns.RESPONSE.tiers, columns.CONFIDENCE.tiers
ACCURACY, CATEGORY = choice.CORRECT.tiers, (*columns.CATEGORY.tiers, ("rank",))
OUTCOMES = tuple(detection.OUTCOME.words.values())

NOISE, SIGNAL = columns.STIMULUS.words.values()

# In the words of a name, as `spaced` gives them.
FOLLOWS_RESPONSE = re.compile(
    r"correct|accura|error|\bresp|confiden|rating|answer|feedback|reward|score|latency|reaction"
    r"|\b(corr|acc|conf|keys?|keypress|(log|z)?rts?(bin|quantile|ms)?|hits?)\b"
)


def spaced(name: str) -> str:
    """The words of a name such as keyResp.rt_2, in lower case and without numbers."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", name).lower().strip()
