"""The steps from coefficients and effects to each cell's parameters, and on to the log likelihood."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dprime.engine.bayes import stages
from dprime.engine.bayes.alike import Alike, alike
from dprime.engine.bayes.builder import Buffers, Builder, Slot
from dprime.engine.bayes.hierarchy import Hierarchy
from dprime.engine.bayes.program import padded
from dprime.engine.bayes.records import RECORD_UNIT
from dprime.engine.expression import Expr
from dprime.engine.kernels import operation_count
from dprime.engine.stopwatch import compiling

_CHUNK = 256  # rows at a time, so that their predictors stay in the fastest cache
_LINK_COST = 25  # of bringing one parameter to a row and back, in kernel operations
_LOG_COST = 30
_WORTH_TABLES = 1000  # cells
_CELLS_A_RECORD = 3  # with fewer, a table saves nothing


class _Term(NamedTuple):
    """A cell's parameter gains `weights`·`source[codes]`."""

    parameter: int
    source: Slot
    codes: np.ndarray
    weights: np.ndarray | None


@dataclass(eq=False)
class _Table:
    """Terms that are summed once for all cells of a kind."""

    terms: list[_Term]
    cells: Alike


@lru_cache(maxsize=1024)
@compiling()
def _cost(probabilities: tuple[Expr, ...]) -> int:
    return operation_count(probabilities) + _LOG_COST * len(probabilities)


def _batches(hierarchy: Hierarchy, lanes: int) -> list[tuple[list[int], np.ndarray]]:
    """Categories and their cells: all at once, by tree or one by one, whichever costs least.

    With one trial to a cell, only the observed category is computed.
    """
    trees, observed = np.array(hierarchy.tree_of_category), hierarchy.counts > 0
    partitions = [np.zeros_like(trees), trees, np.arange(len(trees))]
    options = [
        [
            (np.flatnonzero(part == k).tolist(), np.flatnonzero(observed[:, part == k].any(axis=1)))
            for k in range(part[-1] + 1)
        ]
        for part in partitions[: 1 if observed.mean() > 0.6 else None]
    ]
    if len(options) == 1:
        return options[0]

    def cost(batches: list[tuple[list[int], np.ndarray]]) -> int:
        links = _LINK_COST * len(hierarchy.fixed)
        return sum(
            padded(len(cells), lanes) * (links + _cost(tuple(hierarchy.probabilities[c] for c in batch)))
            for batch, cells in batches
        )

    return [batch for batch in min(options, key=cost) if len(batch[1])]


def _kinds(terms: list[_Term]) -> Alike:
    return alike([*(t.codes for t in terms), *(t.weights for t in terms if t.weights is not None)])


def _tabled(groups: list[list[_Term]], cells: int) -> tuple[list[_Table], list[_Term]]:
    """The tables, and the terms that differ too often for one. Groups share one where it stays short."""
    tables: list[_Table] = []
    direct: list[_Term] = []
    for new in sorted((_Table(terms, _kinds(terms)) for terms in groups), key=lambda t: -len(t.cells.first)):
        if len(new.cells.first) * _CELLS_A_RECORD > cells:
            direct += new.terms
            continue
        for table in reversed(tables):
            joint = alike([table.cells.kind, new.cells.kind])
            if len(joint.first) <= max(len(table.cells.first), cells / 32):
                table.terms, table.cells = table.terms + new.terms, joint
                break
        else:
            tables.append(new)
    return tables, direct


def _link_terms(
    builder: Builder, terms: list[_Term], cells: np.ndarray, order: list[int], planes: Slot, rows: int
) -> None:
    """Padding rows get the population's values, at which the model is defined."""
    for term in terms:
        target = planes + order.index(term.parameter) * rows
        if term.weights is None:
            builder.link(term.source, target, rows, codes=np.resize(term.codes[cells], rows))
        else:
            builder.link(term.source, target, len(cells), term.weights[cells], term.codes[cells])


def _fill_tables(
    builder: Builder, tables: list[_Table], order: list[int]
) -> tuple[Slot, tuple[int, ...], np.ndarray]:
    """The records, each table's width, and (tables, cells): where each cell's records begin."""
    widths = tuple(
        padded(max(order.index(t.parameter) for t in table.terms) + 1, RECORD_UNIT) for table in tables
    )
    lengths = [padded(len(table.cells.first)) for table in tables]
    records, start, places = builder.slot(int(np.dot(widths, lengths))), 0, []
    for table, width, rows in zip(tables, widths, lengths, strict=True):
        planes, own = builder.slot(width * rows), start + width * np.arange(rows)
        _link_terms(builder, table.terms, table.cells.first, order, planes, rows)
        builder.link_records(records, (width,), own[None], planes, width, gathers=False)
        places.append(own[table.cells.kind])
        start += width * rows
    return records, widths, np.array(places)


def link_likelihood(
    builder: Builder, hierarchy: Hierarchy, coefficients: Slot, effects: dict[int, Buffers]
) -> None:
    count, grouped = len(hierarchy.counts), {p for factor in hierarchy.factors for p in factor.parameters}
    varying = [p for p, fixed in enumerate(hierarchy.fixed) if p in grouped or len(fixed.patterns) > 1]
    shared = [p for p in range(len(hierarchy.fixed)) if p not in varying]
    vectors = 2 if count >= _WORTH_TABLES else 1  # two keep the processor busy while one waits
    at = builder.buffers(min(_CHUNK, count), len(varying), shared=len(shared), vectors=vectors)
    groups = []
    for p, fixed in enumerate(hierarchy.fixed):
        by_pattern = at.shared + shared.index(p) if p in shared else builder.slot(len(fixed.patterns))
        builder.multiply(fixed.patterns, coefficients, by_pattern)
        coefficients += len(fixed.priors)
        groups += [[_Term(p, by_pattern, fixed.codes, None)]] * (p in varying)
    for index, factor in enumerate(hierarchy.factors):
        sources = (effects[index].outputs + k * effects[index].rows for k in range(len(factor.parameters)))
        terms = zip(factor.parameters, sources, factor.values, strict=True)
        groups.append([_Term(p, source, factor.codes, values) for p, source, values in terms])

    everything = [term for terms in groups for term in terms]
    tables, direct = _tabled(groups, count) if count >= _WORTH_TABLES else ([], everything)
    varying.sort(key=lambda p: -sum(any(t.parameter == p for t in table.terms) for table in tables))
    if tables:
        records, widths, places = _fill_tables(builder, tables, varying)
        # Neighbours that add to one record would wait for each other.
        rank = np.random.default_rng(0).permutation(count)
    else:
        rank = _kinds(everything[::-1]).kind if everything else np.arange(count)  # so that links take runs

    symbols = [tuple(hierarchy.inputs[p] for p in part) for part in (varying, shared)]
    for categories, cells in _batches(hierarchy, vectors * builder.lanes):
        stage = stages.likelihood_stage(
            tuple(hierarchy.probabilities[c] for c in categories), *symbols, vectors
        )
        cells = cells[np.argsort(rank[cells])]
        counts = hierarchy.counts[cells[:, None], categories].T
        for start in range(0, len(cells), _CHUNK):
            chunk = cells[start : start + _CHUNK]
            rows = padded(len(chunk), vectors * builder.lanes)
            with builder.in_scratch_space(at.inputs, 0 if tables else len(varying) * rows):
                if tables:
                    builder.link_records(
                        records, widths, places[:, np.resize(chunk, rows)], at.inputs, len(varying)
                    )
                _link_terms(builder, direct, chunk, varying, at.inputs, rows)
                builder.apply(stage, at, counts[:, start : start + _CHUNK], rows)
