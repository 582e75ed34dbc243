"""Three or more sources, which are also the answers."""

from collections.abc import Iterable, Sequence

from dprime.tasks.columns import RESPONSE, SOURCE
from dprime.tasks.task import Task, Trial

_MOST_SOURCES = 30


def _categories(sources: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{source}_{answer}" for source in sources for answer in sources)


class SourceMemory(Task):
    name = "source_memory"
    layouts = ((SOURCE, RESPONSE),)

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        sources = list(dict.fromkeys(category.partition("_")[0] for category in categories))
        return 2 < len(sources) <= _MOST_SOURCES and tuple(categories) == _categories(sources)

    @classmethod
    def category(cls, trial: Trial) -> str:
        return "_".join(trial.values())

    @classmethod
    def categories_for(cls, seen: Sequence[Trial], possible: Iterable[Trial]) -> tuple[str, ...]:
        sources = list(dict.fromkeys(trial["stimulus"] for trial in seen))
        alike = {trial["response"].lower() for trial in seen} == {source.lower() for source in sources}
        return _categories(sources) if alike and 2 < len(sources) <= _MOST_SOURCES else ()
