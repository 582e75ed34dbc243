"""Reader studies: how to know one, and its words for participants and items."""

import re
from collections.abc import Callable

from dprime.data import names
from dprime.data.dataset import Data
from dprime.data.tables.labels import coded

_WORDS = {"participant": "reader", "item": "case"}


def is_reader_study(data: Data) -> bool:
    """Whether its columns speak of readers or cases. Its field then asks for areas, with cases random."""
    has_readers = names.plain(data.participant or "").startswith("reader")
    return bool(data.task.has_roc and data.item and (has_readers or names.plain(data.item) in names.CASE))


def case_counts(data: Data) -> str:
    """Such as "67 positive and 33 negative"."""
    case, is_signal = coded(data.rows[data.item])[0], data.category >= len(data.task.answers)
    positive, negative = (len(set(case[own & (data.count > 0)])) for own in (is_signal, ~is_signal))
    return f"{positive:,} positive and {negative:,} negative"


def in_own_words(data: Data, *own_texts: str) -> Callable[[str], str]:
    """Respells prose. It leaves options alone, and any word that the user's own labels hold."""
    if not is_reader_study(data):
        return lambda text: text
    labels = [label for column in data.rows for label in (column, *coded(data.rows[column])[1])]
    labels += [*data.account.roles, *data.account.sources, *data.task.class_labels.values(), *own_texts]
    held = " ".join(map(str, [*labels, *data.task.answers])).lower()
    free = [word for word in _WORDS if not re.search(rf"\b{word}s?\b", held)] or ["(?!)"]
    usual = re.compile(rf"(?<!--)(?<!no-)\b({'|'.join(free)})(?=s?\b(?!=|-\w+\.csv))", re.IGNORECASE)

    def respelt(found: re.Match[str]) -> str:
        word = _WORDS[found[0].lower()]
        return word.capitalize() if found[0].istitle() else word

    return lambda text: type(text)(re.sub(r"\b([Aa])n(?= case)", r"\1", usual.sub(respelt, text)))
