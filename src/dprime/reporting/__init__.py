"""The report: every analysis that the data support, as one HTML page."""

from dprime.reporting.request import report
from dprime.reporting.result import Report

__all__ = ["Report", "report"]
