"""What a report was asked for, held as text so that a command can ask for it again."""

import json
import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from dprime.data.account import InputFile
from dprime.errors import InputError
from dprime.formulas.restrictions import read_restrictions
from dprime.formulas.syntax import tilde_statements
from dprime.inference.comparison.rivals import Rival, as_listed
from dprime.models.records import model_record
from dprime.models.registry import FAMILIES, get_model

SEED = 1


@dataclass(frozen=True)
class Settings:
    """The keywords of `report`, with their defaults."""

    by: tuple[str, ...] = ()
    bias_by: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    options: dict[str, str] = field(default_factory=dict)
    restrict: tuple[str, ...] = ()
    hierarchical: str | bool = True
    formulas: tuple[str, ...] = ()
    priors: tuple[str, ...] = ()
    draws: int | None = None
    correction: str = "auto"
    yes_from: str | int | None = None
    metad_padding: bool = False
    pool: bool = False
    title: str | None = None
    seed: int = SEED
    strength_by: tuple[str, ...] = ()
    fixed: str | None = None

    def given(self) -> dict[str, Any]:
        """Those that differ from their default, and the seed."""
        default = Settings()
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        return {
            name: value for name, value in values.items() if name == "seed" or value != getattr(default, name)
        }

    @property
    def insists_on_sampling(self) -> bool:
        return bool(isinstance(self.hierarchical, str) or self.formulas or self.priors)


@dataclass(frozen=True)
class WrittenModel:
    """A model in the words of --model, with the file that those words name."""

    text: str
    rival: str | Rival  # what `compare` takes
    file: InputFile | None = None
    enclosed: tuple[str, str] | None = None  # the name and content of a file that the report carries


def formula_texts(given: Any, kind: str = "Formula") -> tuple[str, ...]:
    return tuple(statement.text for statement in tilde_statements(given, kind))


def restriction_texts(given: Any) -> tuple[str, ...]:
    """A file's restrictions are spelt out, so that the command needs no file."""
    return tuple(statement.text for statement in read_restrictions(given))


def written_models(models: Any) -> list[WrittenModel]:
    return [written(model, name, place) for place, (name, model) in enumerate(as_listed(models), 1)]


def written(model: Any, name: str | None = None, place: int = 0) -> WrittenModel:
    rival = model if isinstance(model, Rival) else Rival(model)
    name = name or rival.name
    if name and set(name) & set(":;"):
        raise InputError(f'The name of a model in a report cannot hold ":" or ";", as "{name}" does.')

    def in_full(head: str) -> str:
        text = "; ".join([head, *formula_texts(rival.formulas), *restriction_texts(rival.restrict)])
        return f"{name}: {text}" if name else text

    if isinstance(rival.model, str | os.PathLike):
        text = in_full(os.fspath(rival.model))
        return WrittenModel(text, text, _file_in(text))
    model = get_model(rival.model)
    record = model_record(model)
    if "options" in record:
        changed = [
            f"{key} = {value}" for key, value in model.options if (key, value) not in model.family().options
        ]
        text = in_full("; ".join([model.name, *changed]))
        return WrittenModel(text, text)
    file = f"model-{place}.json"
    content = json.dumps(record, allow_nan=False)
    return WrittenModel(in_full(file), replace(rival, name=name), enclosed=(file, content))


def _file_in(text: str) -> InputFile | None:
    """The file that "FILE" or "NAME: FILE; statements" names."""
    head = text.partition(";")[0].strip()
    for path in (text, head, head.partition(": ")[2].strip()):
        if path.lower() not in FAMILIES and os.path.isfile(path):  # noqa: PTH113 - it accepts any text
            return InputFile.at(Path(path))
    return None
