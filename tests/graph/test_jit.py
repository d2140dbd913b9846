import os
import subprocess
import sys

import numpy as np
import pytest

from ensemblist.graph import jit
from ensemblist.graph.steps.scaling import _fill

KERNEL = """
from callee import step
from ensemblist.graph.jit import kernel

@kernel
def after(number: int) -> int:
    return number + step()

print(after(1))
"""
CALLEE = "from ensemblist.graph.jit import inlined\n@inlined\ndef step():\n    return {}\n"
# Permissions do not bind root, so this is what a read-only folder does to Numba.
READ_ONLY = """
from numba.core.caching import _CacheLocator
def refuse(self):
    raise PermissionError
_CacheLocator.ensure_cache_path = refuse
"""
# The index fits on this disk, and the code does not.
NEARLY_FULL = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))"
# A call begins by finding its arguments' types. There, another thread gets a turn.
INTERRUPTED_FIRST_CALL = """
from threading import Thread
import numpy as np
from numba.core import dispatcher
from numba.core.compiler_lock import global_compiler_lock
from ensemblist.graph.steps.scaling import _fill

def fill():
    _fill(np.full((1, 1), np.nan), np.ones(1), out := np.empty((1, 1)))
    print(out.item())

def typeof_after_a_turn(*arguments):
    dispatcher.typeof = typeof
    other.start()
    other.join(0.1 if global_compiler_lock.is_locked() else None)
    return typeof(*arguments)

other, typeof, dispatcher.typeof = Thread(target=fill), dispatcher.typeof, typeof_after_a_turn
fill()
"""


def test_two_threads_can_make_a_kernels_first_call_together():
    printed = subprocess.check_output([sys.executable, "-c", INTERRUPTED_FIRST_CALL], text=True)
    assert printed.count("1.0") == 2


def test_one_signature_serves_read_only_and_writable_arrays_and_refuses_the_rest():
    rows, values, out = np.full((2, 2), np.nan), np.ones(2), np.empty((2, 2))
    _fill(rows, values, out)
    rows.flags.writeable = False
    _fill(rows, values * 2, out)
    assert (out == 2).all()
    for wrong in (rows.T, rows.astype(np.float32), rows[0]):
        with pytest.raises(TypeError, match="No matching definition"):
            _fill(wrong, values, out)
    with pytest.raises(TypeError, match="No matching definition"):
        _fill(rows, values, rows)
    assert len(jit._kernels[_fill].signatures) == 1


def test_warming_up_leaves_no_kernel_to_compile():
    jit.warm_up()
    assert {len(declared.signatures) for declared in jit._kernels.values()} == {1}


@pytest.mark.parametrize("folder", ["", "kernels"])
def test_the_cache_survives_read_only_folders_edits_and_damage(folder, tmp_path):
    (tmp_path / "caller.py").write_text(KERNEL)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    environment = os.environ | {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": str(tmp_path / "home")}

    def run(before=""):
        done = subprocess.run(
            [sys.executable, "-B", "-c", f"{before}\nimport caller"],
            cwd=tmp_path, env=environment, capture_output=True, text=True, check=True,
        )  # fmt: skip
        return int(done.stdout), "Compiling" in done.stderr

    assert run() == (2, True)
    assert run(READ_ONLY) == (2, False)
    (tmp_path / "callee.py").write_text(CALLEE.format(5))
    assert run(NEARLY_FULL) == (6, True)
    assert run(READ_ONLY) == (6, True)
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"damaged")
    assert run() == (6, True)
    assert run() == (6, False)
