"""Signal detection and threshold models. The public names stand in `__init__.pyi` and load on first use."""

import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"

if "rpycall" in sys.modules:  # Python is running inside R, by reticulate
    from dprime.r import register_methods

    register_methods(sys.modules[__name__])
