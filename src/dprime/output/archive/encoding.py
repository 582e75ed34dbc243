"""From a result to JSON and arrays."""

import math
from collections.abc import Mapping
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
from dprime.output.archive.classes import REMEMBERED, stored_name
from dprime.output.archive.frames import frame_fields
from dprime.output.archive.specifications import specification_fields
from dprime.tasks.task import Task


class _Encoder:
    """Objects are listed once each, after those that they hold."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._seen: dict[int, tuple[object, dict[str, Any]]] = {}  # holding a value keeps its id its own

    def value(self, value: Any, data: Data | None = None) -> Any:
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
            return {"dict": {key: self.value(item, data) for key, item in value.items()}}
        if isinstance(value, Mapping):
            return {"pairs": self.value(tuple(value.items()), data)}
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._reference(value, data)
        return self._seen[id(value)][1]

    def _reference(self, value: Any, data: Data | None) -> dict[str, Any]:
        if isinstance(value, np.ndarray) and value.dtype.kind in container.ARRAY_KINDS:
            self.arrays[name := f"arrays/{len(self.arrays)}.npy"] = value
            return {"array": name}
        if isinstance(value, Model):
            self.objects.append({"class": "model", "record": model_record(value)})
        else:
            name, parts = _taken_apart(value, data)
            data = parts["data"] if isinstance(parts.get("data"), Data) else data
            encoded = {field: self.value(part, data) for field, part in parts.items()}
            self.objects.append({"class": name, "fields": encoded})
        return {"object": len(self.objects) - 1}


def _taken_apart(value: Any, data: Data | None) -> tuple[str, dict[str, Any]]:
    if isinstance(value, pd.DataFrame):
        return "frame", frame_fields(value)
    if isinstance(value, Task):
        return "task", {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Specification):
        return "specification", specification_fields(value, data)
    if (name := stored_name(type(value))) is None:
        raise InputError(f"A .dprime file cannot hold a {type(value).__name__}.")
    names = [*(field.name for field in fields(value)), *REMEMBERED.get(name, ())]
    return name, {field: getattr(value, field) for field in names}


def write_result(result: object, file: BinaryIO) -> None:
    encoder = _Encoder()
    root = encoder.value(result)
    container.write(file, {"result": root, "objects": encoder.objects}, encoder.arrays)
