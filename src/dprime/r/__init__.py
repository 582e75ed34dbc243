"""Under R's reticulate, `methods.R` translates the arguments and results of dprime's own objects."""

import sys
from pathlib import Path
from types import ModuleType

_SOURCE = "function(path) sys.source(path, new.env(parent = baseenv()))"


class RModule(ModuleType):
    """R finds methods by an object's Python class, so the package needs a class of its own."""


def register_methods(package: ModuleType) -> None:
    session = getattr(sys.modules["__main__"], "r", None)  # reticulate's, unless Python code took the name
    if type(session).__name__ == "R":
        session[_SOURCE](str(Path(__file__).with_name("methods.R")))  # type: ignore[index]
        package.__class__ = RModule
