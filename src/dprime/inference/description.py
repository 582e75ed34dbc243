"""What every result says of its input: the data, the study and the formulas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dprime.data.dataset import Data
from dprime.data.findings import findings
from dprime.data.roles import falls_with
from dprime.errors import listing
from dprime.formulas.specification import Specification
from dprime.formulas.writing import joined
from dprime.models.psychometric import INTENSITY
from dprime.result import Section


def _warnings(specification: Specification, data: Data) -> tuple[str, ...]:
    """What is odd in the data, and parameters whose differences may be those of the thresholds."""
    formulas, found = specification.formulas, list(findings(data))
    gaps = [formulas[p.name].columns for p in specification.free if p.is_log_width]
    for name in specification.model.definition.confidence_only:
        own = formulas[name].columns if name in formulas and gaps else ()
        if alone := [column for column in own if not any(column in columns for columns in gaps)]:
            found.append(
                f"{name} varies with {listing(alone)}, but the gaps between thresholds do not. So any "
                f"difference in how the confidence scale is used will pass for one in {name}. To let the "
                "gaps vary too, give them no formula of their own."
            )
    if specification.intensity and falls_with(data, specification.intensity):
        found.append(
            f'The share of "{data.categories[0]}" falls as "{specification.intensity}" grows, but the '
            "function can only rise. Nothing was flipped: negate the column, or swap the answers."
        )
    return tuple(found)


def describe_input(specification: Specification, data: Data, columns: Sequence[str], method: str) -> Section:
    model, summed = specification.model, data.summed_over(columns)
    unsaid = ("location", "span", "performance", INTENSITY.name)
    options = ", ".join(f"{n} {value}" for n, value in model.options if n not in unsaid and value is not None)
    text = [*data.account.sentences(), *([f"Summed over {listing(summed)}."] if summed else [])]
    text += data.study.sentences()
    if formulas := joined(specification.formulas):
        text.append(f"Formulas: {'; '.join(formulas)}")
    if specification.restriction_texts:
        text.append(f"Restrictions: {'; '.join(specification.restriction_texts)}")
    text += specification.notes
    title = f"{model.name}{f' ({options})' if options else ''}, {method}"
    return Section(title, _warnings(specification, data), tuple(text))


def legible(
    table: pd.DataFrame, columns: Sequence[str], values: ArrayLike, errors: ArrayLike
) -> pd.DataFrame:
    """For printing: those columns with more digits, where an estimate in small units would read as 0.000."""
    if not np.any((np.abs(values) < 0.1) & np.less(errors, 0.002) & np.greater(errors, 0)):
        return table
    texts = {name: [f"{value:#.4g}" if value == value else "–" for value in table[name]] for name in columns}
    return table.assign(**{name: [t.rjust(max(map(len, own))) for t in own] for name, own in texts.items()})


def input_document(specification: Specification, data: Data, columns: Sequence[str]) -> dict[str, Any]:
    about = {"summed_over": list(data.summed_over(columns)), "warnings": list(_warnings(specification, data))}
    return {
        "model": specification.model.name,
        "options": {n: list(v) if isinstance(v, tuple) else v for n, v in specification.model.options},
        "formulas": [str(f) for f in specification.formulas.values() if not f.is_constant],
        "formula_notes": list(specification.notes),
        "study": data.study.to_dict(),
        "restrictions": list(specification.restriction_texts),
        "categories": list(data.categories),
        "data": data.account.to_dict() | about,
    }
