"""Who and what was tested: participants, items, and each factor's role."""

from dataclasses import asdict, dataclass
from typing import Any

from dprime.errors import listing

CONDITION, BIAS, STRENGTH = "condition", "bias", "strength"
_ROLES = {CONDITION: "a condition", BIAS: "moves only the response bias", STRENGTH: "moves only sensitivity"}


@dataclass(frozen=True)
class Factor:
    column: str
    role: str
    levels: tuple[str, ...]  # none where it holds many-valued numbers
    within_participants: bool
    within_items: bool
    unlabelled: tuple[
        str, ...
    ] = ()  # the classes whose trials have no level: a label of their own, or blanks

    @property
    def shared(self) -> tuple[str, ...]:
        """The classes that all its levels share. Between participants, each one's trials have their level."""
        return self.unlabelled if self.within_participants else ()


@dataclass(frozen=True)
class Study:
    participant: str | None = None  # the column, where it names two or more
    participants: int = 1
    item: str | None = None
    items: int = 0
    factors: tuple[Factor, ...] = ()
    intensity: str | None = None  # the column that holds the stimulus's strength, for a psychometric function

    @property
    def people(self) -> tuple[str, ...]:
        return (self.participant,) if self.participant else ()

    @property
    def shared(self) -> dict[str, tuple[str, ...]]:
        """The conditions of one class, each with the classes that its levels share."""
        return {factor.column: factor.shared for factor in self.factors if factor.shared}

    def columns(self, *roles: str) -> tuple[str, ...]:
        """The factors with one of these roles; all, if none is named."""
        return tuple(factor.column for factor in self.factors if not roles or factor.role in roles)

    def factor(self, column: str) -> Factor:
        return next(factor for factor in self.factors if factor.column == column)

    def sentences(self) -> tuple[str, ...]:
        items = [f'Items: {self.items:,}, by column "{self.item}".'] if self.item else []
        intensity = [f'Intensity: column "{self.intensity}".'] if self.intensity else []
        return (*items, *intensity, *map(self._described, self.factors))

    def _described(self, factor: Factor) -> str:
        parts = [_ROLES[factor.role]]
        units = [("participants", self.participant, factor.within_participants)]
        units += [("items", self.item, factor.within_items)]
        if places := [f"{'within' if within else 'between'} {unit}" for unit, has, within in units if has]:
            parts.append(listing(places))
        levels = listing(factor.levels, 6) or "many values"
        sentence = f'Column "{factor.column}" ({levels}): {", ".join(parts)}.'
        if factor.shared:
            return f"{sentence} Its levels share the {listing(factor.shared)} trials."
        if factor.unlabelled:
            return (
                f"{sentence} The {listing(factor.unlabelled)} trials count under their participant's level."
            )
        return sentence

    def to_dict(self) -> dict[str, Any]:
        factors = [asdict(factor) | {"shared": factor.shared} for factor in self.factors]
        lists = [{k: list(v) if isinstance(v, tuple) else v for k, v in one.items()} for one in factors]
        return asdict(self) | {"factors": lists}
