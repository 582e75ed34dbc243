"""Old or new with a rating, where an "old" is also remembered, known or guessed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dprime.tasks.columns import RESPONSE, STIMULUS
from dprime.tasks.detection import CLASSES
from dprime.tasks.task import Task, Trial

_ANSWER = replace(RESPONSE, pattern=r"(?i)(new|guess|know|remember)[\s_.-]*\d*")


def _categories(answers: Iterable[str]) -> tuple[str, ...]:
    own = [answer for answer in dict.fromkeys(answers) if re.fullmatch(_ANSWER.pattern, answer)]
    if not any(answer.lower().startswith("remember") for answer in own):
        return ()
    return tuple(f"{stimulus}:{answer}" for stimulus in CLASSES for answer in own)


class RememberKnow(Task):
    name = "remember_know"
    layouts = ((STIMULUS, _ANSWER),)

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return _categories(name.partition(":")[2] for name in categories) == tuple(categories)

    @classmethod
    def categories_for(cls, seen: Sequence[Trial], possible: Iterable[Trial]) -> tuple[str, ...]:
        return _categories(trial["response"] for trial in possible)
