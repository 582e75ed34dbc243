"""Processing trees as text: `.eqn` (multiTree, TreeBUGS, HMMTree), and MPTinR's one line per category."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from dprime.engine.calculus import substitute, symbols_in
from dprime.engine.expression import ZERO, Expr, product
from dprime.errors import InputError
from dprime.models.branches import formula
from dprime.models.checks import NAME
from dprime.models.grammar import LABEL, Equation, FormulaSyntaxError, parse_equation, parse_formula
from dprime.models.model import Model
from dprime.models.own import named_trees, own_model
from dprime.models.ranges import with_parameters

MAX_CHARACTERS = 500_000
_LOOKS_LIKE_EQUATION = re.compile(r"\s*\w[^\s*()+/^]*(?<![-−])\s+\w[^\s*()+/^]*(?<![-−])\s+[\w(.]")

Parsed = TypeVar("Parsed")
Trees = dict[str, dict[str, Expr]]


@dataclass(frozen=True)
class _Line:
    file: str
    number: int
    text: str  # without its comment

    def parsed(self, parse: Callable[[str], Parsed]) -> Parsed:
        try:
            return parse(self.text)
        except FormulaSyntaxError as error:
            start = max(error.column - 60, 0)
            shown = "".join(c if c.isprintable() else " " for c in self.text[start : start + 100]).rstrip()
            raise InputError(
                f"{self.file}, line {self.number}, column {error.column}: {error}\n"
                f"    {shown}\n    {'^':>{error.column - start}}"
            ) from None


def _lines(file: str, text: str) -> list[_Line]:
    """Every line but those that are only a comment. Semicolons, as a spreadsheet leaves them, are spaces."""
    parts = (line.replace(";", " ").partition("#") for line in re.split(r"\r\n|\r|\n", text))
    return [
        _Line(file, number, code)
        for number, (code, comment, _) in enumerate(parts, 1)
        if code.strip() or not comment
    ]


def _is_heading(first: _Line, rest: list[Equation]) -> bool:
    """The first line may be a count or a title, and a title of three words parses as an equation."""
    in_a_tree = first.text.split()[0] in {equation.tree for equation in rest}
    try:
        probability = parse_equation(first.text).probability
    except FormulaSyntaxError:
        return not (in_a_tree and re.search(r"\*|\(\s*1\s*-", first.text))  # else a mistyped equation
    names = set(symbols_in([probability]))
    shares_a_parameter = names & set(symbols_in(equation.probability for equation in rest))
    is_constant = not names and 0 < probability.value < 1
    return not (shares_a_parameter or is_constant or "*" in first.text)


def _in_order(labels: Iterable[str]) -> list[str]:
    """Numbers in rising order, other labels as they come."""
    found = list(labels)
    return sorted(found, key=int) if all(re.fullmatch("[0-9]{1,9}", label) for label in found) else found


def _equation_trees(lines: list[_Line]) -> tuple[Trees, list[_Line]]:
    lines = [line for line in lines if line.text.strip()]
    # Under a title there may still be a count.
    if len(lines) > 1 and lines[1].text.strip().isdigit():
        del lines[1]
    equations = [line.parsed(parse_equation) for line in lines[1:]]
    if _is_heading(lines[0], equations):
        del lines[0]
    else:
        equations.insert(0, lines[0].parsed(parse_equation))
    trees: Trees = {}
    for equation in equations:
        tree = trees.setdefault(equation.tree, {})
        tree[equation.category] = tree.get(equation.category, ZERO) + equation.probability
    ordered = {name: {c: trees[name][c] for c in _in_order(trees[name])} for name in _in_order(trees)}
    return ordered, [_Line(line.file, line.number, line.text.split(None, 2)[-1]) for line in lines]


def _listed_trees(lines: list[_Line]) -> tuple[Trees, list[_Line]]:
    blocks = [list(block) for filled, block in groupby(lines, lambda line: bool(line.text.strip())) if filled]
    trees: Trees = {}
    categories = 0
    for number, block in enumerate(blocks, 1):
        trees[str(number)] = {
            str(k): line.parsed(parse_formula) for k, line in enumerate(block, categories + 1)
        }
        categories += len(block)
    return trees, lines


def model_from_text(file: str, text: str) -> Model:
    """The model in a text; `file` is its file's name."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{file} is longer than {MAX_CHARACTERS:,} characters, the limit for a model file.")
    if "\0" in text:
        raise InputError(f"{file} is not UTF-8 text. Save it as plain text in UTF-8.")
    lines = _lines(file, text)
    filled = [line for line in lines if line.text.strip()]
    if not filled:
        raise InputError(f"{file} has no equations.")
    like_equations = sum(bool(_LOOKS_LIKE_EQUATION.match(line.text)) for line in filled)
    is_eqn = file.lower().endswith(".eqn") or like_equations > len(filled) / 2
    trees, formulas = (_equation_trees if is_eqn else _listed_trees)(lines)
    names = dict.fromkeys(name for line in formulas for name in re.findall(NAME, line.text))
    try:
        definition = with_parameters(named_trees(trees), list(names))
        return own_model(Path(file).stem, f"The model in {file}", definition, (file, text))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def eqn_text(model: Model) -> str:
    """One line for each branch, under their count. A held parameter is written as its value."""
    definition = model.definition
    if not all(tree.branches for tree in definition.trees):
        raise InputError(f"{model.name} is not a processing tree, so it has no .eqn form. Save it as .json.")
    held = {p.symbol: p.held_at for p in definition.parameters if p.held_at is not None}
    lines = []
    for tree in definition.trees:
        for label in (tree.name, *tree.categories):
            if not re.fullmatch(LABEL, label) or "#" in label:
                raise InputError(f'An .eqn file cannot hold the name "{label}". Save the model as .json.')
        terms: dict[str, list[str | None]] = {category: [] for category in tree.categories}
        for branch in tree.branches:
            path = product(step.probability for step in branch.steps)
            terms[branch.category].append(formula(substitute([path], held)[0], as_factor=True))
        lines += [f"{tree.name}\t{name}\t{term}" for name, found in terms.items() for term in found or ["0"]]
        if any(None in found for found in terms.values()):
            raise InputError(
                f'A branch of tree "{tree.name}" is too long for an .eqn file. Save it as .json.'
            )
    return "\n".join([str(len(lines)), *lines, ""])
