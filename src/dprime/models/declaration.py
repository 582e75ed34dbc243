"""What a kind of model declares: its name, source and options."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dprime.checks import MAX_RATINGS
from dprime.errors import InputError, listing, on_command_line, unknown
from dprime.models.definition import Definition


@dataclass(frozen=True)
class Size:
    """A whole-number option that describes the task, so it has no default."""

    meaning: str
    lowest: int
    highest: int
    example: int


RATINGS = Size("the number of ratings", 2, MAX_RATINGS, 6)


@dataclass(eq=False)
class Declaration:
    """A function from options to a Definition, with what users and studies need to know of it.

    An option called `n_ratings` may be left as None, and is then taken from the data.
    """

    name: str
    title: str
    citation: str
    define: Callable[..., Definition]
    choices: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # the values that an option can take
    # Naming a parameter can set options.
    selected_by: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    sizes: Mapping[str, Size] = field(default_factory=lambda: {"n_ratings": RATINGS})
    # The options that the names of a data set's columns or categories imply.
    from_categories: Callable[[Collection[str]], Mapping[str, Any]] | None = None
    # Maximum-likelihood estimates from counts of shape (…, 2, ratings), where a formula gives them.
    closed_form: Callable[[np.ndarray], dict[str, np.ndarray]] | None = None
    with_shared_class: str = ""  # what to use where it cannot let conditions share a class

    def __post_init__(self) -> None:
        options = inspect.signature(self.define).parameters
        self.choices = {name: values for name, values in self.choices.items() if name in options}
        self.sizes = {name: size for name, size in self.sizes.items() if name in options}

    def checked_options(self, *arguments: Any, **options: Any) -> tuple[tuple[str, Any], ...]:
        """Every option with its proper value."""
        signature = inspect.signature(self.define)
        for option in options:
            if option not in signature.parameters:
                raise unknown(f"{self.name} option", option, signature.parameters)
        bound = signature.bind(*arguments, **options)
        bound.apply_defaults()
        return tuple((name, self._checked(name, value)) for name, value in bound.arguments.items())

    def _checked(self, option: str, value: Any) -> Any:
        """The option's proper value; text from a command line stands for numbers and booleans too."""
        text = str(value).strip().lower()
        if option in self.choices:
            by_text = {str(choice).lower(): choice for choice in self.choices[option]}
            if text not in by_text:
                raise unknown(option, value, by_text)
            return by_text[text]
        if option in self.sizes and value is not None:
            size = self.sizes[option]
            by_text = {str(number): number for number in range(size.lowest, size.highest + 1)}
            if text.removesuffix(".0") not in by_text:
                raise InputError(
                    f"{option}, {size.meaning}, is a whole number from {size.lowest} to {size.highest}, "
                    f"not {value}."
                )
            return by_text[text.removesuffix(".0")]
        return value

    def missing(self, options: Sequence[str]) -> InputError:
        wanted = listing(f"{option}, {self.sizes[option].meaning}" for option in options)
        examples = [f"{option}={self.sizes[option].example}" for option in options]
        if on_command_line.get():
            example = " ".join(f"--option {example}" for example in examples)
        else:
            example = f"{self.name}({', '.join(examples)})"
        return InputError(f"{self.name} needs {wanted}: for example {example}.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Declaration) and (self.name, self.define) == (other.name, other.define)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<model family {self.name}: {self.title}>"
