"""The result of comparing models."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from dprime.inference.comparison import summary
from dprime.inference.comparison.ranking import RankedFits
from dprime.inference.description import input_document
from dprime.result import Result, Section


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(RankedFits, Result):
    """Rival models on one table of counts. `comparison["uvsd"]` gives a model's fits."""

    pooled: Comparison | None = None  # where `by` splits the data: the same models on their sum

    def _tables(self) -> dict[str, Any]:
        """What the groups and their pooled data each have."""
        models = [
            row | {"statuses": dict(Counter(fits.status))}
            for row, fits in zip(self.to_frame().to_dict("records"), self.fits, strict=True)
        ]
        tests = [
            row | {"on_bound": list(test.on_bound), "notes": list(test.notes)}
            for row, test in zip(self.likelihood_ratios().to_dict("records"), self.tests, strict=True)
        ]
        rows = self.per_group().iloc[:, len(self.by) :].to_dict("records")
        contests, size = {criterion: self.contest(criterion) for criterion in self.criteria}, len(self.names)
        groups = [
            {
                "group": label,
                "models": [rows[g * size + m] | {"notes": list(f.notes[g])} for m, f in enumerate(self.fits)],
                "best": {
                    criterion: [self.names[m] for m in np.flatnonzero(found.best[:, g])]
                    for criterion, found in contests.items()
                },
                "tests": [
                    {"smaller": t.smaller, "larger": t.larger}
                    | {name: getattr(t, name)[g].item() for name in ("statistic", "df", "p")}
                    for t in self.tests
                ],
            }
            for g, label in enumerate(self.fits[0].labels)
        ]
        return {
            "models": models,
            "tests": tests,
            "pooled_over": list(self.fits[0].pooled_over),
            "ties": {criterion: found.ties for criterion, found in contests.items()},
            "undecided": {criterion: found.undecided for criterion, found in contests.items()},
            "groups": groups,
        }

    def to_dict(self) -> dict[str, Any]:
        first = self.fits[0]
        documents = [input_document(f.specification, f.data, list(first.table.cells)) for f in self.fits]
        rivals = {
            name: {key: value for key, value in document.items() if key != "data"}
            for name, document in zip(self.names, documents, strict=True)
        }
        return {
            "data": documents[0]["data"],
            "by": list(self.by),
            "rivals": rivals,
            "left_out": dict(self.left_out),
            "notes": list(self.notes),
            "seconds": dict(self.seconds),
            **self._tables(),
            "pooled": self.pooled and self.pooled._tables(),
        }

    def sections(self) -> list[Section]:
        return summary.sections(self, self.pooled)
