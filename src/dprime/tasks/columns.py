"""The columns in which a task's trials are recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True, eq=False)
class Column:
    """Names and labels are in lower case, without underscores, and have spaces between them."""

    role: str  # the name under which `Task.category` gets its value
    option: str | None  # the keyword of `read` that names it: stimulus, response, accuracy or confidence
    names: str  # its usual names; those before a "|" are preferred to those after it
    levels: Mapping[str, str] = field(default_factory=dict)  # its values, each with its other usual labels
    pattern: str = ".+"  # what its own labels are like, where it has no levels
    ordered: bool = False  # a scale, whose values are "1", "2" and so on, whatever the data call them
    optional: bool = False
    falling: str = ""  # those of its names under which a scale's 1 is usually its top
    is_condition: bool = False  # where it varies, it can also group trials and predict

    @property
    def tiers(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(tier.split()) for tier in self.names.split("|"))

    @property
    def words(self) -> dict[str, tuple[str, ...]]:
        """Each level's usual labels."""
        return {level: (level, *others.split()) for level, others in self.levels.items()}


STIMULUS = Column(
    "stimulus",
    "stimulus",
    "stimulus stimuli stim isold issignal istarget signalpresent targetpresent | "
    "stimulustype stimtype stimulusclass itemtype signal truth oldnew status target trialtype",
    {  # without "positive" and "negative", which are also the valences of words and faces
        "noise": "0 -1 new lure foil distractor distracter absent no n false f unstudied nonmatch nomatch "
        "mismatch nogo nontarget signalabsent targetabsent normal healthy benign nondiseased",
        "signal": "1 old target present yes y true t studied match go signalpresent targetpresent "
        "abnormal diseased malignant",
    },
)
SOURCE = replace(STIMULUS, names=f"{STIMULUS.names} | source tree", levels={})
RESPONSE = Column(
    "response", "response", "response rating resp answer choice decision saidold saidyes saidsignal sayold"
)
CONFIDENCE = Column(
    "confidence", "confidence", "confidence conf confidencerating", ordered=True, optional=True
)
CATEGORY = Column("category", "response", "category cat outcome")
