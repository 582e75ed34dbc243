"""The modules' imports, those inside functions too, form no circle and hide none."""

import ast
import re
from pathlib import Path

import grimp
import numpy as np
from scipy.sparse.csgraph import connected_components

import dprime

PACKAGE = Path(dprime.__file__).parent
# Results' methods reach up to `output`; the other two find the modules in a folder.
MAY_IMPORT_BY_NAME = {"result.py", "cli/app.py", "output/figures/registry.py"}


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("dprime", cache_dir=None)
    modules = np.array(sorted(graph.modules))
    imports = np.array(
        [np.isin(modules, [*graph.find_modules_directly_imported_by(m)]) for m in modules.tolist()]
    )
    _, group = connected_components(imports, connection="strong")
    assert imports.sum() > len(modules) > 100
    assert [modules[group == g].tolist() for g in np.flatnonzero(np.bincount(group) > 1)] == []


def imports_by_name(path):
    """Whether it does so with any module but a library that it spells out."""
    return any(
        isinstance(node, ast.Call)
        and re.search(r"(import_module|__import__)$", ast.unparse(node.func))
        and not re.match(r"'(?!dprime)\w", ast.unparse(node.args[0]))
        for node in ast.walk(ast.parse(path.read_bytes()))
    )


def test_no_other_module_imports_one_of_ours_by_name():
    found = {path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py") if imports_by_name(path)}
    assert "result.py" in found
    assert found - MAY_IMPORT_BY_NAME == set()
