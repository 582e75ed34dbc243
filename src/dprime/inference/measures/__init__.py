"""Classical measures: as functions of arrays in `classical`, and for a whole data set from `measures`."""

from dprime.inference.measures import classical
from dprime.inference.measures.compute import measures
from dprime.inference.measures.contrasts import MeasureContrasts
from dprime.inference.measures.result import Measures

__all__ = ["MeasureContrasts", "Measures", "classical", "measures"]
