"""The proper binormal ROC."""

from dprime.models.model import Family

FAMILIES: tuple[Family, ...] = ()
