"""Finding a model: a built-in one by its name, and a user's by its file."""

import os
from pathlib import Path
from typing import Any

from dprime.errors import InputError, unknown
from dprime.models.built_in import FAMILIES
from dprime.models.model import Family, Model


def get_model(model: Model | Family | str | os.PathLike[str], **options: Any) -> Model:
    """A model from its registered name or its file, with options such as `dist`."""
    if isinstance(model, Model):
        return model.with_options(**options) if options else model
    if isinstance(model, Family):
        return model(**options)
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"A model is a name, a file or a model such as uvsd(), not {type(model).__name__}.")
    if isinstance(model, str) and (name := model.strip().lower()) in FAMILIES:
        return FAMILIES[name](**options)
    path = Path(model)
    if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it accepts any text
        from dprime.models.files import read_model

        return get_model(read_model(path), **options)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f'There is no model file "{model}".')
    raise unknown("model", model, FAMILIES)
