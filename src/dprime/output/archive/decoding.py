"""From JSON and arrays to a result. Only the listed classes are made, and nothing in a file runs."""

import warnings
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from typing import Any

from dprime.errors import InputError
from dprime.models.records import model_from_record
from dprime.output.archive import format1
from dprime.output.archive.axes import in_todays_order
from dprime.output.archive.container import Container
from dprime.output.archive.frames import frame_from
from dprime.output.archive.records import RECORDS, Record
from dprime.output.archive.soundness import check_parts
from dprime.output.archive.specifications import specification_from
from dprime.output.strict_json import plain
from dprime.output.text import printable
from dprime.result import Result
from dprime.tasks.registry import TASKS
from dprime.tasks.task import Task


def _task_from(*, kind: str, **parts: Any) -> Task:
    known = {task.name: task for task in TASKS} | {Task.name: Task}
    if kind not in known:
        raise InputError(f'it holds a task "{kind}", which this version does not know. A newer dprime may.')
    return known[kind](
        **{field.name: parts[field.name] for field in fields(known[kind]) if field.name in parts}
    )


def _instance(name: str, record: Record, parts: dict[str, Any]) -> Any:
    """A field that this version does not know is passed over, and one that the file lacks has its default."""
    given = {field.attribute: parts[own] for own, field in record.fields.items() if own in parts}
    arguments = {field.name: field for field in fields(record.kind)}
    needed = [own for own, field in arguments.items() if field.default is field.default_factory is MISSING]
    if lacking := [own for own in needed if own not in given]:
        raise ValueError(f'"{name}" lacks {", ".join(lacking)}')
    made = record.kind(**{own: value for own, value in given.items() if own in arguments})
    # Cached properties that cannot be worked out again on another machine.
    vars(made).update({own: value for own, value in given.items() if own not in arguments})
    return made


_REBUILT: dict[str, Any] = {"frame": frame_from, "specification": specification_from, "task": _task_from}


class _Decoder:
    def __init__(self, container: Container) -> None:
        self.objects: dict[int, Any] = {}
        self.array = cache(container.array)
        self.unpacked = container.unpacked

    def value(self, node: Any) -> Any:
        match node:
            case list():
                return tuple(map(self.value, node))
            case {"list": list(items)}:
                return list(map(self.value, items))
            case {"dict": dict(items)}:
                return {key: self.value(item) for key, item in items.items()}
            case {"pairs": list(items)}:
                return dict(map(self.value, items))
            case {"float": "nan" | "inf" | "-inf" as text}:
                return float(text)
            case {"array": str(name)}:
                return self.array(name)
            case {"object": int(place)}:
                return self.objects[place]  # only earlier ones are there, so nothing can hold itself
            case {"class": str(name)}:
                return self._made(name, node)
            case dict():
                raise ValueError("a value is of no known kind")
        return node

    def add(self, entry: dict[str, Any]) -> None:
        self.objects[len(self.objects)] = self._made(entry["class"], entry)

    def _made(self, name: str, entry: dict[str, Any]) -> Any:
        if name == "model":
            return model_from_record(entry["record"])
        if name not in RECORDS and name not in _REBUILT:
            raise InputError(f'it holds a "{name}", which this version does not know. A newer dprime may.')
        parts = {field: self.value(node) for field, node in entry["fields"].items()}
        if name == "frame" and parts["rows"] > self.unpacked:
            raise ValueError("a table has more rows than the file has bytes")
        if name in _REBUILT:
            return _REBUILT[name](**parts)
        made = _instance(name, RECORDS[name], parts)
        check_parts(made)
        return in_todays_order(made, RECORDS[name], entry.get("labels", {}))


def _decoded(container: Container) -> Result:
    document, decoder = container.document(), _Decoder(container)
    if document["version"] == 1:
        document = format1.migrated(document)
    for entry in document["objects"]:
        decoder.add(entry)
    result = decoder.value(document["result"])
    if not isinstance(result, Result):
        raise ValueError("it holds no result")
    # Parts that do not belong together fail here, and not later in the user's hands.
    with warnings.catch_warnings(action="ignore"):
        repr(result), result.to_frame(), plain(result.to_dict())
    return result


def read_result(path: Path) -> Result:
    with path.open("rb") as file:
        try:
            return _decoded(Container.of(file))
        except InputError as error:
            reason = str(error)
        except MemoryError:
            reason = "there is not enough memory for it."
        except Exception as error:  # damage can surface as any error of zipfile, zlib, json, NumPy or pandas
            reason = f"it is damaged ({type(error).__name__}: {str(error)[:200]}). Use another copy of it."
    raise InputError(f'Cannot load "{path}": {printable(reason[:600])}')
