import pytest

from dprime.tasks.registry import TASKS


@pytest.fixture(autouse=True)
def registry():
    """The registry, which is put back as it was."""
    before = TASKS[:]
    yield TASKS
    TASKS[:] = before
