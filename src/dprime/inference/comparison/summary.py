"""A comparison as sections for reading: what can be trusted, then the ranking, then the tests."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import permutations

import numpy as np

from dprime.data.findings import findings
from dprime.errors import listing
from dprime.formulas.writing import joined
from dprime.inference.comparison.ranking import RankedFits
from dprime.inference.fits import about_p, about_pooling
from dprime.result import Section

_FIT = {"model": "model", "n_parameters": "parameters", "loglik": "log-lik", "g2": "G²", "df": "df", "p": "p"}
_CRITERION = {"{}": "{}", "delta_{}": "Δ{}", "{}_weight": "{} weight", "{}_wins": "{} wins"}
_TESTS = {"statistic": "ΔG²", "groups_below_05": "groups with p < .05"}


def sections(comparison: RankedFits, pooled: RankedFits | None) -> list[Section]:
    return [_opening(comparison), *_ranking(comparison), *(_ranking(pooled) if pooled else ())]


def about_input(comparison: RankedFits) -> list[str]:
    """The data, the study and every rival's formulas."""
    data, columns = comparison.fits[0].data, list(comparison.fits[0].table.cells)
    text = list(data.account.sentences())
    if summed := data.summed_over(columns):
        text.append(f"Summed over {listing(summed)}.")
    text += data.study.sentences()
    for name, fits in zip(comparison.names, comparison.fits, strict=True):
        terms = [*joined(fits.specification.formulas), *fits.specification.restriction_texts]
        terms = [fits.model.name] * (fits.model.name not in name) + terms
        text += [f"{name}: {'; '.join(terms)}"] * bool(terms)
    return text


def _opening(comparison: RankedFits) -> Section:
    data, text = comparison.fits[0].data, about_input(comparison)
    for reason in dict.fromkeys(comparison.left_out.values()):
        names = [name for name, own in comparison.left_out.items() if own == reason]
        text.append(f"Left out {listing(names)}: {reason}")
    title = f"{len(comparison.names)} models, by maximum likelihood"
    return Section(title, (*findings(data), *comparison.notes), tuple(text))


def _ranking(comparison: RankedFits) -> list[Section]:
    frame, groups = comparison.to_frame().sort_values("aic", kind="stable"), len(comparison.fits[0])
    scope = f"summed over {groups:,} fits by {listing(comparison.by)}" if comparison.by else "pooled"

    def titles(*criteria: str) -> dict[str, str]:
        named = {k.format(c): title.format(c.upper()) for c in criteria for k, title in _CRITERION.items()}
        return {"model": "model"} | {key: title for key, title in named.items() if key in frame}

    def section(title: str, columns: dict[str, str], warnings: Iterable[str], *text: str) -> Section:
        table = frame[list(columns)].rename(columns=columns).reset_index(drop=True)
        return Section(f"{title}, {scope}", tuple(warnings), text, table)

    criteria, outcomes = titles("aic", "bic"), [_outcome(comparison, name) for name in ("aic", "bic")]
    if is_pooled := comparison.effective_parameters is not None:
        criteria = {"model": "model", "effective_parameters": "effective parameters"} | criteria
        outcomes.append("A parameter counts by its design effect: how far pooling raises its variance.")
    found = [
        section(
            "Fit", _FIT, _flags(comparison), *about_pooling(comparison.fits[0]), *about_p(comparison.fits)
        ),
        section("Information criteria", criteria, (), *outcomes),
    ]
    if comparison.complexity:
        columns = titles("fia") | {"fia_penalty": "penalty", "fia_error": "Monte Carlo error"}
        text = [_outcome(comparison, "fia"), *["FIA takes the pooled trials as independent."] * is_pooled]
        found.append(section("Fisher information approximation", columns, _fia_flags(comparison), *text))
    if comparison.tests:
        pairs: dict[str, list[str]] = {}
        for test in comparison.tests:
            for note in test.notes:
                pairs.setdefault(note, []).append(f"{test.smaller} against {test.larger}")
        notes = tuple(f"{listing(named)}: {note}" for note, named in pairs.items())
        if comparison.by:
            notes += ("A sum tests whether the smaller model holds in every fit, not on average.",)
        table = comparison.likelihood_ratios().rename(columns=_TESTS)
        found.append(Section(f"Likelihood-ratio tests of nested models, {scope}", text=notes, table=table))
    return found


def _flags(comparison: RankedFits) -> Iterator[str]:
    for name, fits in zip(comparison.names, comparison.fits, strict=True):
        if flagged := Counter(status for status in fits.status if status != "ok"):
            tally = ", ".join(f"{count:,} {status}" for status, count in flagged.most_common())
            yield f"{name}: {tally if comparison.by else ' '.join(fits.notes[0])}"
    if not comparison.values("df").any():
        yield "No model has a degree of freedom left to be tested on. That takes ratings, or more conditions."


def _outcome(comparison: RankedFits, criterion: str) -> str:
    contest, title = comparison.contest(criterion), criterion.upper()
    if not comparison.by:
        best = [name for name, won in zip(comparison.names, contest.best[:, 0], strict=True) if won]
        if not best:
            return f"{title} is undecided, as a fit failed or has no value."
        return f"{title} favours {best[0]}." if len(best) == 1 else f"{title} ties {listing(best)}."
    groups = contest.best.shape[1]
    return (
        f"{title} has one best model in {contest.wins.sum():,} of {groups:,} groups and a tie in "
        f"{contest.ties:,}"
        + (f"; in {contest.undecided:,} a fit failed or has no value." if contest.undecided else ".")
    )


def _fia_flags(comparison: RankedFits) -> Iterator[str]:
    for name, complexity in zip(comparison.names, comparison.complexity, strict=True):
        missing = int(np.isnan(complexity.penalty).sum())
        where = f" in {missing:,} groups" if comparison.by else ""
        for reason in complexity.reasons:
            yield f"FIA is undefined for {name}{where}: {reason}."
    # Below some sample size the approximation ranks complexity wrongly (Heck, Moshagen & Erdfelder, 2014).
    size, inverted = comparison.values("n_parameters"), []
    for (i, small), (j, large) in permutations(enumerate(comparison.complexity), 2):
        margin = 2 * np.hypot(small.error, large.error)
        if ((size[i] < size[j]) & (small.penalty > large.penalty + margin)).any():
            inverted.append(f"{comparison.names[j]} less than {comparison.names[i]}")
    if inverted:
        yield (
            f"With this few trials FIA penalises {listing(inverted, most=4)}, despite more parameters. That "
            "order reverses in larger samples, so FIA may mislead here."
        )
