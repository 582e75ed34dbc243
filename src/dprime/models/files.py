"""Reading and writing model files: equations, or dprime's JSON."""

import json
from pathlib import Path

from dprime.errors import InputError
from dprime.files import check_destination, write_atomically
from dprime.models.equations import MAX_CHARACTERS, eqn_text, model_from_text
from dprime.models.model import Model
from dprime.models.records import model_from_record, model_record


def read_model(path: Path) -> Model:
    # An undecodable byte is harmless in a title or a comment, and the grammar refuses it elsewhere.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(8 * MAX_CHARACTERS)
    if path.suffix.lower() == ".py":
        raise InputError(
            f'{path.name}: Python files are not run. Call model.save("NAME.json") and give that file.'
        )
    if path.suffix.lower() != ".json":
        return model_from_text(path.name, text)
    try:
        return model_from_record(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} does not hold a saved model: {error}") from None


def save(model: Model, path: str | Path) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (".eqn", ".json"):
        raise InputError(
            f'A model is saved as .eqn or .json, or drawn as .svg, .pdf or .png, not "{suffix}".'
        )
    text = eqn_text(model) if suffix == ".eqn" else json.dumps(model_record(model), allow_nan=False)
    check_destination(Path(path), [suffix])
    write_atomically(Path(path), text.encode())
