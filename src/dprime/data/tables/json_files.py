"""Tables in JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from dprime.data.tables.frames import from_frame
from dprime.data.tables.part import Part, check_size
from dprime.errors import InputError

_VISIBLE = re.compile(r"\S")


def read_json(text: str) -> Part:
    """A list of records, alone or inside an object; an object of columns; or one record a line."""
    try:
        documents = list(_documents(text))
        document = documents[0] if len(documents) == 1 else documents
        if isinstance(document, dict):
            lists = [value for value in document.values() if _is_records(value)]
            if {"columns", "data"} <= document.keys():
                document = [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
            elif len(lists) == 1:
                # What stands beside the records, such as the participant, holds for each of them.
                beside = {key: value for key, value in document.items() if not isinstance(value, list | dict)}
                document = [beside | record for record in lists[0]]
            elif not any(isinstance(value, list | dict) for value in document.values()):
                document = [document]
        if not (isinstance(document, dict) or _is_records(document)):
            raise ValueError("it holds no list of records")
        check_size(len(document if isinstance(document, dict) else set().union(*document)))
        return from_frame(pd.DataFrame(document, dtype=object))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"it cannot be read as a table in JSON ({error}).") from None


def _documents(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while found := _VISIBLE.search(text, end):
        document, end = decoder.raw_decode(text, found.start())
        yield document


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)
