"""Models of confidence."""

from dprime.models.model import Family

FAMILIES: tuple[Family, ...] = ()
