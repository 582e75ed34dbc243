"""What a test needs from outside the project: public data, a browser or another program."""

import os

import pytest


def missing(what):
    """Skips the test, unless the machine is meant to have everything."""
    (pytest.fail if os.environ.get("DPRIME_COMPLETE_TESTS") else pytest.skip)(what)
