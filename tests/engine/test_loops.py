"""Compiling loops, and loading them from the cache."""

import ctypes
import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dprime.engine import code_cache, loop_cache, machine
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DPRIME_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loop_cache, "_loaded", {})


LOOP = """
import numpy as np
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled

@compiled
def double(values):
    "Double some numbers."
    for i in range(len(values)):
        values[i] *= 2

values = np.arange(3.0)
bind_loop(double, values)()
print(values.sum())
"""


def is_trapped(done):
    """On Windows, ctypes turns the illegal instruction into an exception."""
    if os.name == "nt":
        return done.returncode == 1 and done.stderr.rstrip().endswith("0xc000001d")
    return done.returncode not in (0, 1) and "Traceback" not in done.stderr


def test_the_cache_survives_a_race_damage_and_a_folder_that_cannot_be_written(tmp_path):
    script, cache = tmp_path / "loop.py", tmp_path / "cache"
    script.write_text(LOOP)

    def start(folder):
        environment = os.environ | {"DPRIME_CACHE": str(folder)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, script], env=environment, text=True, **pipes)

    def messages(process):
        out, err = process.communicate()
        assert out.strip() == "6.0", err
        return err

    assert "Compiling" in "".join(map(messages, [start(cache), start(cache)]))
    assert messages(start(cache)) == ""
    (stored,) = cache.glob("*.bin")
    stored.write_bytes(stored.read_bytes()[:-9])
    assert "Compiling" in messages(start(cache))
    assert "DPRIME_CACHE" in messages(start(script / "below a file"))


@pytest.mark.parametrize("function", [math.sin, math.gamma, math.erf])
def test_a_function_that_is_not_provided_is_refused(function):
    @compiled
    def apply(values):
        """Apply a function."""
        if values[0] > 0:
            values[0] = function(2 * values[0])

    with pytest.raises(TypeError, match=f"cannot call .*{function.__name__}"):
        bind_loop(apply, np.ones(1))


def test_a_branch_that_calls_such_a_function_is_not_deleted():
    @compiled
    def overwrite(values):
        """Overwrite a number."""
        if values[0] > 0:
            values[0] = math.expm1(2)

    with pytest.raises(TypeError, match="cannot call expm1"):
        bind_loop(overwrite, np.ones(1))


def test_an_array_at_an_address_of_this_process_is_refused():
    large = np.ones(200_000)

    @compiled
    def look_up(values):
        """Look a number up."""
        values[0] = large[int(values[0])]

    with pytest.raises(TypeError, match="only in this process"):
        bind_loop(look_up, np.ones(1))


USING_THE_C_LIBRARY = """
import json, math, sys
import llvmlite.binding as llvm
import numpy as np
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled
from dprime.engine.machine import C_LIBRARY

@compiled
def mix(values, cleared):
    "Mix some numbers."
    x = values[0]
    if x < 0:
        raise ValueError
    values[0] = math.log(x) + math.exp(x) + math.log1p(x) + math.tan(x) + x**x + 2**x
    for i in range(len(cleared)):
        cleared[i] = 0

values, cleared = np.array([float(sys.argv[1])]), np.ones(5000)
bind_loop(mix, values, cleared)()
registered = all(map(llvm.address_of_symbol, C_LIBRARY))
print(json.dumps([values[0], cleared.sum(), "dprime.engine.translation" in sys.modules, registered]))
"""


def test_a_second_process_runs_a_loop_without_compiling_and_an_exception_stops_it(tmp_path):
    (script := tmp_path / "mix.py").write_text(USING_THE_C_LIBRARY)
    first, second, raising = (
        subprocess.run([sys.executable, script, x], capture_output=True, text=True, cwd=tmp_path)
        for x in ("0.7", "0.7", "-1")
    )
    expected = pytest.approx(math.log(0.7 * 1.7) + math.exp(0.7) + math.tan(0.7) + 0.7**0.7 + 2**0.7)
    assert json.loads(first.stdout) == [expected, 0, True, True]
    assert json.loads(second.stdout) == [expected, 0, False, True]
    assert is_trapped(raising) and not raising.stdout


LARGE_FRAME = """
define i8 @last(i8 %value, i64 %size) {
  %buffer = alloca [100000 x i8]
  call void @llvm.memset.p0.i64(ptr %buffer, i8 %value, i64 %size, i1 true)
  %place = getelementptr i8, ptr %buffer, i64 99999
  %found = load volatile i8, ptr %place
  ret i8 %found
}
"""


def test_code_may_fill_memory_and_take_many_pages_of_stack():
    """LLVM itself adds the calls for these: memset, and on Windows __chkstk."""
    code = machine.load(machine.assemble(LARGE_FRAME, effort=2), "last")
    assert ctypes.CFUNCTYPE(ctypes.c_int8, ctypes.c_int8, ctypes.c_int64)(code.address)(7, 100_000) == 7


def test_a_missing_function_is_an_error_and_not_a_null_address():
    with pytest.raises(RuntimeError, match="no function absent"):
        machine.load(machine.assemble("define void @present() { ret void }", effort=0), "absent")


def test_the_key_follows_every_file_of_the_engine(tmp_path, monkeypatch):
    copy = shutil.copytree(Path(loop_cache.__file__).parent, tmp_path / "engine")
    monkeypatch.setattr(loop_cache, "__file__", str(copy / "loop_cache.py"))

    def key():
        return loop_cache._fingerprint.__wrapped__(__file__)

    keys, files = [key()], list(copy.rglob("*.py"))
    for file in files:
        file.write_bytes(file.read_bytes() + b"#")
        keys.append(key())
    assert len(set(keys)) == len(files) + 1 > 30


def test_kept_code_follows_llvm_and_the_processor(monkeypatch):
    def code(made):
        return code_cache.kept("code", b"same", lambda: made)

    assert (code(b"first"), code(b"second")) == (b"first", b"first")
    monkeypatch.setattr(code_cache.llvmlite, "__version__", "0.1")
    assert code(b"third") == b"third"
    monkeypatch.setattr(code_cache, "host", lambda: "another")
    assert code(b"fourth") == b"fourth"


def test_a_full_cache_loses_its_oldest_code_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(code_cache, "MOST_KEPT", 10)
    (cache := tmp_path / "cache").mkdir()
    old = [cache / name for name in ("kernel-mine.bin", *(f"kernel-{k:024}.bin" for k in range(10)))]
    for age, path in enumerate(old):
        path.touch()
        os.utime(path, (10**9 + age, 10**9 + age))
    code_cache.kept("kernel", b"new", lambda: b"code")
    assert [path for path in old if path.exists()] == [old[0], *old[-4:]]
    assert code_cache.kept("kernel", b"new", lambda: b"other") == b"code"


OVERRUN = LOOP.replace("range(len(values))", "range(len(values) + 1)").replace("(3.0)", "(4.0)[:3]")
PROFILING = """
import dprime as dp
for model, counts in (("triangle", [3, 5]), ("triangle", [0, 8]), ("1ht", [20, 0, 3, 17])):
    dp.fit(model, counts, intervals="profile")
dp.sample("uvsd", dp.example(), "d ~ condition", draws=20)
"""


@pytest.mark.parametrize(
    ("script", "is_within"), [(OVERRUN, False), (PROFILING, True)], ids=["overrun", "ours"]
)
def test_checked_indices_stop_only_a_loop_that_leaves_its_array(script, is_within, tmp_path):
    (path := tmp_path / "script.py").write_text(script)
    checked = os.environ | {"DPRIME_CHECK_INDICES": "1"}
    done = subprocess.run([sys.executable, path], env=checked, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr or is_trapped(done)
    assert (done.returncode == 0) == is_within
