"""The built-in models."""

from dprime.models import (
    binormal,
    choice,
    confidence,
    high_threshold,
    lineup,
    psychometric,
    remember_know,
    sdt,
    sensory,
)
from dprime.models.model import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        sdt.sdt_yn,
        sdt.sdt_rating,
        sdt.evsd,
        sdt.uvsd,
        sdt.dpsd,
        sdt.mixture,
        sdt.metad,
        high_threshold.binomial,
        high_threshold.one_high_threshold,
        high_threshold.two_high_threshold,
        high_threshold.general_high_threshold,
        high_threshold.luce,
        choice.sdt_mafc,
        choice.sdt_ranking,
        remember_know.sdt_cdp,
        *confidence.FAMILIES,
        *psychometric.FAMILIES,
        *lineup.FAMILIES,
        *binormal.FAMILIES,
        *sensory.FAMILIES,
    )
}
