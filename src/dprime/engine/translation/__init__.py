"""From a loop's Python source to LLVM's IR. `engine/loops.py` says which Python that may be."""
