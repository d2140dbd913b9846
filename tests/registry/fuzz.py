"""Fuzzes the loader with damaged versions whose checksums are made to match. Needs atheris.

    export NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d)
    python -m tests.registry.fuzz -max_total_time=300

The cache must be a separate one, or kernels that were compiled without bounds checks would be used.
Each input must be refused with a `RegistryError`, or load and then answer any rows. Give a saved
input's path as the argument to run it again.
"""

import inspect
import json
import sys
import tempfile
from contextlib import suppress
from hashlib import shake_128
from pathlib import Path

import atheris
import numpy as np
import safetensors.numpy

from ensemblist.errors import InputError, RegistryError
from ensemblist.graph import node, stored
from ensemblist.graph.steps import step_types
from ensemblist.registry import consistency, probes
from ensemblist.registry import format as version_files
from ensemblist.registry.format import ARRAYS, ATTACHMENTS, read_version
from ensemblist.registry.store import Registry
from tests.registry.forging import put_together, take_apart
from tests.registry.format_1.write import versions

INTEGERS = [0, 1, -1, 2, -2, 3, 255, 256, 2**15, 2**16, 2**31 - 1, -(2**31)]
FLOATS = [0.0, -1.0, 0.5, 2.0, 1e308, -1e308, 5e-324, np.inf, -np.inf, np.nan]
VALUES = [*INTEGERS, 2**63, 10**30, 0.5, 1e308, None, True, "", "x", [], {}, [0], [[]]]
DTYPES = [np.bool_, np.uint8, np.int32, np.int64, np.float32, np.float64]
# Each size takes another kernel.
BATCH_SIZES = (1, 20, 600)


def places(value):
    """Each (container, key) within a JSON value."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damage_document(source, document):
    part = document.get(source.PickValueInList(["graph", "graph", "schema", "models"]))
    found = list(places(part if source.ConsumeIntInRange(0, 7) else document))
    if not found:
        return
    parent, key = source.PickValueInList(found)
    other, other_key = source.PickValueInList(found)
    choices = [source.PickValueInList(VALUES), source.ConsumeIntInRange(0, 40), other[other_key]]
    if source.ConsumeIntInRange(0, 7):
        parent[key] = json.loads(json.dumps(source.PickValueInList(choices)))
    else:
        del parent[key]


def damage_array(source, arrays):
    name = source.PickValueInList(sorted(arrays))
    array = arrays[name].copy()
    cut = source.ConsumeIntInRange(0, array.size)
    match source.ConsumeIntInRange(0, 9):
        case 0:
            array = array[:cut]
        case 1:
            array = array[..., :cut]
        case 2:
            array = np.concatenate([array, array[:cut]])
        case 3:
            array = source.PickValueInList([array.T, array[::-1], array.ravel(), array[None]])
        case 4:
            array = array.astype(source.PickValueInList(DTYPES))
        case 5:
            array = arrays[source.PickValueInList(sorted(arrays))]
        case _:
            extreme = source.PickValueInList(FLOATS if array.dtype.kind == "f" else INTEGERS)
            near = source.ConsumeIntInRange(-2, array.size + 2)
            value = np.array(source.PickValueInList([extreme, near])).astype(array.dtype)
            array.reshape(-1)[cut : cut + source.PickValueInList([1, 1, 1, array.size])] = value
    arrays[name] = np.ascontiguousarray(array)


def damage_bytes(source, arrays):
    content = bytearray(safetensors.numpy.save(arrays))
    start, patch = source.ConsumeIntInRange(0, len(content)), source.ConsumeBytes(4)
    content[start : start + len(patch)] = patch
    return bytes(content)


def use(version):
    random = np.random.default_rng(0)
    cells = [*FLOATS, *INTEGERS, *random.normal(size=20) * 30]
    version.warm()
    for model in version.models.values():
        # An imported model's limits may refuse the rows.
        with suppress(InputError):
            for n_rows in BATCH_SIZES:
                scores, labels = model.answer(random.choice(cells, (n_rows, model.schema.width)))
                assert scores.shape == (n_rows, len(model.classes) or 1)
                assert not model.classes or np.isin(labels, range(len(model.classes))).all()
    with suppress(InputError):
        version.model().explain([version.encoder.example_row()])


def try_one(data, originals, folder):
    # Choices are read from the end. Past a short input they would otherwise all be the first.
    source = atheris.FuzzedDataProvider(shake_128(data).digest(96) + data)
    text, files = source.PickValueInList(originals)
    document, files = json.loads(text), {name: dict(arrays) for name, arrays in files.items()}
    with np.errstate(all="ignore"):
        for _ in range(source.ConsumeIntInRange(1, 3)):
            if source.ConsumeIntInRange(0, 2):
                damage_array(source, files[ARRAYS])
            else:
                damage_document(source, document)
        if source.ConsumeIntInRange(0, 15) == 15:
            damage_array(source, files[ATTACHMENTS])
        if source.ConsumeIntInRange(0, 15) == 15:
            files[ARRAYS] = damage_bytes(source, files[ARRAYS])
    put_together(folder, document, files)
    try:
        # Outside the registry's own handling, which would pass a bounds error off as a refusal.
        use(read_version(folder))
        Registry(folder.parent.parent).load_verified(folder.parent.name, 1)
    except RegistryError as refusal:
        assert "index is out of bounds" not in str(refusal), "a kernel read out of bounds"


def instrument():
    """Function by function, since Numba cannot compile an instrumented kernel."""
    for owner in (node, stored, consistency, probes, version_files, *step_types().values()):
        for function in filter(inspect.isfunction, vars(owner).values()):
            if function.__module__ == getattr(owner, "__module__", owner.__name__):
                atheris.instrument_func(function)


def main():
    instrument()
    with tempfile.TemporaryDirectory() as scratch:
        store, originals = Registry(Path(scratch)), []
        for name, version in versions().items():
            use(store.publish(name, version))
            document, files = take_apart(folder := store.folder(name))
            originals.append((json.dumps(document), files))
        limits = ["-timeout=20", "-max_len=32", "-rss_limit_mb=3072"]
        atheris.Setup(
            [sys.argv[0], *limits, *sys.argv[1:]], lambda data: try_one(data, originals, folder)
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
