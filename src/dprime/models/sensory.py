"""Sensory tests."""

from dprime.models.model import Family

FAMILIES: tuple[Family, ...] = ()
