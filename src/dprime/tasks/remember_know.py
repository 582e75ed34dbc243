"""Old or new with a rating, where an "old" is also remembered, known or guessed."""

import re
from collections.abc import Collection, Sequence

from dprime.tasks.detection import CLASSES
from dprime.tasks.task import Task

_ANSWER = re.compile(r"(new|guess|know|remember)[\s_.-]*\d*", re.IGNORECASE)


class RememberKnow(Task):
    name = "remember_know"

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        own = cls.categories_for(dict.fromkeys(name.partition(":")[2] for name in categories), "")
        return own == tuple(categories)

    @classmethod
    def categories_for(cls, answers: Collection[str], column: str) -> tuple[str, ...] | None:
        own = [answer for answer in answers if _ANSWER.fullmatch(answer)]
        if not any(answer.lower().startswith("remember") for answer in own):
            return None
        return tuple(f"{stimulus}:{answer}" for stimulus in CLASSES for answer in own)
