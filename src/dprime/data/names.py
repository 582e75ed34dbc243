"""The column names and labels that need no explaining."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Column names, as `plain` spells them. Where there are tiers, a name in an earlier one is preferred.
PARTICIPANT = (
    _words(
        "participant participantid participantnr participantnumber subject subjectid subjectnr subjectnumber "
        "subj subjid subjidx subid observer"
    ),
    _words("sub sbj pid ppt pp ppn vp vpn pseudonym person reader rater prolificpid workerid"),
    ("id",),
)
ITEM = (
    _words("item itemid itemnr itemnumber itemno case caseid stimulusid stimid"),
    _words("word image picture face probe testword testitem imagefile"),
    _words("stimulus stimuli stim"),
)
STIMULUS = (
    _words("stimulus stimuli stim isold issignal istarget signalpresent targetpresent"),
    _words("stimulustype stimtype stimulusclass itemtype signal truth oldnew status target trialtype"),
)
RESPONSE = (_words("response rating resp answer choice decision saidold saidyes saidsignal sayold"),)
CONFIDENCE = (_words("confidence conf confidencerating"),)
ACCURACY = (_words("correct accuracy acc iscorrect corr"),)
COUNT = (("count", "counts"), _words("freq frequency n ntrials trials"))
TOTAL = (_words("ntrials trials total n"),)
CATEGORY = (_words("category cat outcome rank"),)
DESIGN = _words(
    "trial trialindex trialnumber block session run item age group condition cond study experiment dataset "
    "file list rt sex gender total"
)

# Labels
SIGNAL = _words("1 old signal target present yes y true t studied match go signalpresent targetpresent")
NOISE = _words(
    "0 -1 new noise lure foil distractor distracter absent no n false f unstudied nonmatch nomatch mismatch "
    "nogo nontarget signalabsent targetabsent"
)
RIGHT = _words("1 correct true yes y right ncorrect")
WRONG = _words("0 incorrect false no n wrong error errors nincorrect nerrors")
# In the order of the categories of yes/no data.
OUTCOMES = (
    _words("correctrejections correctrejection correctreject correctrejects cr crs ncr tn truenegatives"),
    _words("falsealarms falsealarm fa fas nfa fp falsepositives"),
    _words("misses miss m mi nmiss nmisses fn falsenegatives"),
    _words("hits hit h nhit nhits tp truepositives"),
)


def plain(name: str) -> str:
    """A name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])[-.]+", "", name.lower())


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column spelt exactly so, or else the only one spelt nearly so."""
    columns = list(columns)
    if name in columns:
        return name
    alike = [column for column in columns if plain(column) == plain(str(name))]
    return alike[0] if len(alike) == 1 else None


def usual(tiers: Iterable[Collection[str]], columns: Iterable[str]) -> list[str]:
    """The columns that have a usual name of the best tier present."""
    spelt = {column: plain(column) for column in columns}
    for tier in tiers:
        if found := [column for column, name in spelt.items() if name in tier]:
            return found
    return []


def spelt_out_outcomes(names: Collection[str]) -> list[str]:
    """Names such as "hits"; "h" or "fa" could as well be a tree's categories."""
    return [name for outcome in OUTCOMES for name in usual([outcome], names) if len(name) > 2]


def outcome_names(names: Collection[str]) -> list[str] | None:
    """The names for correct rejections, false alarms, misses and hits, if there is one for each."""
    found = [usual([outcome], names) for outcome in OUTCOMES]
    return [one[0] for one in found] if all(len(one) == 1 for one in found) else None
