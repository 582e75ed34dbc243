"""From a result to JSON and arrays."""

import math
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.errors import InputError
from dprime.formulas.specification import Specification
from dprime.models.model import Model
from dprime.models.records import model_record
from dprime.output.archive import container
from dprime.output.archive.axes import labels_of
from dprime.output.archive.frames import frame_fields
from dprime.output.archive.privacy import trimmed_data, without_folders
from dprime.output.archive.records import RECORDS, record_name
from dprime.output.archive.specifications import specification_fields
from dprime.tasks.task import Task


class _Encoder:
    """Objects are listed once each, after those that they hold."""

    def __init__(self, stand_ins: Mapping[int, Data]) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._stand_ins = stand_ins
        self._seen: dict[int, tuple[object, dict[str, Any]]] = {}  # holding a value keeps its id its own

    def value(self, value: Any, data: Data | None = None, axes: tuple[str, ...] = ()) -> Any:
        """`data` are those of the nearest object around the value."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if type(value) in (tuple, list):
            items = [self.value(item, data) for item in value]
            return items if isinstance(value, tuple) else {"list": items}
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.value(item, data, axes) for key, item in value.items()}}
        if isinstance(value, Mapping):
            return {"pairs": self.value(tuple(value.items()), data)}
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._reference(self._stand_ins.get(id(value), value), data)
        reference = self._seen[id(value)][1]
        return reference | {"axes": axes} if axes and "array" in reference else reference

    def _reference(self, value: Any, data: Data | None) -> dict[str, Any]:
        if isinstance(value, np.ndarray) and value.dtype.kind in container.ARRAY_KINDS:
            self.arrays[name := f"arrays/{len(self.arrays)}.npy"] = value
            return {"array": name}
        self.objects.append(self._entry(value, data))
        return {"object": len(self.objects) - 1}

    def _entry(self, value: Any, data: Data | None) -> dict[str, Any]:
        if isinstance(value, Model):
            return {"class": "model", "record": model_record(value)}
        if (name := record_name(type(value))) is None:
            name, parts = _taken_apart(value, data)
            return {"class": name, "fields": {field: self.value(part, data) for field, part in parts.items()}}
        record = RECORDS[name]
        parts = without_folders(name, {own: getattr(value, f.attribute) for own, f in record.fields.items()})
        encoded = {
            own: self.value(parts[own], parts.get("data", data), f.axes) for own, f in record.fields.items()
        }
        labels = labels_of(value, record)
        return {"class": name, "fields": encoded} | ({"labels": labels} if labels else {})


def _taken_apart(value: Any, data: Data | None) -> tuple[str, dict[str, Any]]:
    if isinstance(value, pd.DataFrame):
        return "frame", frame_fields(value)
    if isinstance(value, Task):
        return "task", {"kind": value.name} | {
            field.name: getattr(value, field.name) for field in fields(value)
        }
    if isinstance(value, Specification):
        return "specification", specification_fields(value, data)
    raise InputError(f"A .dprime file cannot hold a {type(value).__name__}.")


def write_result(result: object, file: BinaryIO, keep: Collection[str] = ()) -> None:
    encoder = _Encoder(trimmed_data(result, keep))
    root = encoder.value(result)
    container.write(file, {"result": root, "objects": encoder.objects}, encoder.arrays)
