"""What can be asked of a prior and of a posterior alike."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from dprime.errors import listing, on_command_line
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.estimates import (
    Names,
    PosteriorEstimates,
    estimates,
    natural_draws,
    without_twins,
)
from dprime.inference.posterior.quantities import all_quantities
from dprime.result import Result, Section

if TYPE_CHECKING:
    from dprime.inference.posterior.contrasts import Contrasts
    from dprime.inference.posterior.predictions import Predictions

_MOST_PRINTED = 80  # estimates


class Queries(Result):
    @property
    @abstractmethod
    def draw_set(self) -> DrawSet:
        """The draws of all chains, with the problem that they belong to."""

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a reader of any estimate must know, besides whether the chains converged."""
        return ()

    def estimates(
        self, quantities: Names = None, *, by: Names = None, at: Mapping[str, Any] | None = None
    ) -> PosteriorEstimates:
        """Parameters, derived values, area and thresholds on the natural scale, in each condition.

        They are the typical participant's, or with `by="participant"` each one's own. `at` picks levels of a
        factor or values of a covariate, as in `{"lag": [0, 10]}`. Group-level SDs and correlations come by
        name, as in "sd(d | participant)" and "cor(d, criterion)", or all as "sds" and "correlations".
        """
        found = estimates(self.draw_set, quantities, by, at)
        return replace(found, warnings=(*self.caveats, *found.warnings))

    def draws_of(
        self, quantities: Names = None, *, by: Names = None, at: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """The draws behind `estimates`: a column for each, such as `d[depth=deep]`."""
        return natural_draws(self.draw_set, quantities, by, at)

    def contrast(
        self,
        what: Names = None,
        *,
        between: Names = None,
        by: Names = None,
        at: Mapping[str, Any] | None = None,
    ) -> Contrasts:
        """Differences on the natural scale, with intervals and the probability of their direction.

        A name such as "d" gives its difference between each two conditions that differ in one column, or in
        the column `between`. Without any, every parameter's. Arithmetic is taken as written:
        "d[depth=deep] - d[depth=shallow]", "log(mratio)". An SD or correlation alone is set against zero.
        `by` and `at` are as in `estimates`.
        """
        from dprime.inference.posterior.contrasts import contrasts

        found = contrasts(self.draw_set, what, between, by, at)
        return replace(found, warnings=(*self.caveats, *found.warnings))

    def predict(
        self, *, by: Names = None, new: Names = None, draws: int | None = None, seed: int | None = None
    ) -> Predictions:
        """The same trials simulated once for each of some `draws`, and counted in each condition.

        `by` names further columns to count by. With `new="participant"`, each is replaced by a new one.
        """
        from dprime.inference.posterior.predictions import predict

        return predict(self.draw_set, by, draws, new, seed)

    @property
    def _spacings(self) -> list[str]:
        """The gaps between thresholds, which are printed on request."""
        free = self.draw_set.problem.specification.free
        return [p.name for p in free if p.is_log_width and not all(other.is_log_width for other in free)]

    def _estimates_section(self) -> Section:
        definition, known = (
            self.draw_set.problem.specification.model.definition,
            all_quantities(self.draw_set),
        )
        leading = [*(p.name for p in definition.parameters if p.is_sensitivity), *definition.confidence_only]
        others = [*(p.name for p in definition.parameters), *dict(definition.derived), "area"]
        main = [
            name
            for name in dict.fromkeys([*leading, *others])
            if name in known and name not in self._spacings
        ]
        (section,) = without_twins(self.draw_set, main).sections()
        assert section.table is not None
        text = section.text
        if len(section.table) > _MOST_PRINTED:
            text += (f"The first {_MOST_PRINTED} of {len(section.table):,}.",)
        if len(main) < len(known) or len(section.table) > _MOST_PRINTED:
            how = "--estimate NAME" if on_command_line.get() else "estimates()"
            names = [*self._spacings, *["thresholds"] * bool(known.keys() - {*main, *self._spacings})]
            text += (f"{how} gives the rest{f': {listing(names)}' if names else ''}.",)
        return replace(section, warnings=(), text=text, table=section.table.head(_MOST_PRINTED))
