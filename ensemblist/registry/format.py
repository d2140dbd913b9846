"""A version as files: `manifest.json` and two files of arrays. docs/registry.md describes them.

Reading trusts nothing: it gives a version that is safe to run, or raises `RegistryError`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from ensemblist.errors import RegistryError
from ensemblist.graph.node import require
from ensemblist.graph.stored import Arrays, StoredGraph, restore, store
from ensemblist.manifest import Manifest
from ensemblist.registry.consistency import check_attachments, check_graph, check_manifest
from ensemblist.registry.disk import read_file
from ensemblist.version import Version

FORMAT = 1
MANIFEST = "manifest.json"
ARRAYS = "arrays.safetensors"
ATTACHMENTS = "attachments.safetensors"
FILES = (MANIFEST, ARRAYS, ATTACHMENTS)

# The manifest holds its own checksum, which is taken with these digits in its place.
_BLANK = b"0" * 64

# What the decoders and the steps' checks raise on files that were made to look whole.
_DAMAGE = (
    ArithmeticError,
    LookupError,
    MemoryError,
    RecursionError,
    TypeError,
    ValueError,
    msgspec.MsgspecError,
    safetensors.SafetensorError,
)


class _Numbered(msgspec.Struct):
    format: int


class _Envelope(msgspec.Struct):
    """What `manifest.json` holds beside the fields of `Manifest`."""

    checksums: dict[str, str]
    graph: StoredGraph


def to_files(version: Version) -> dict[str, bytes]:
    """The content of each file, by name."""
    graph, arrays = store(version.outputs)
    document = {**msgspec.structs.asdict(version.manifest), "graph": graph}
    return seal(document, {ARRAYS: _pack(arrays), ATTACHMENTS: _pack(version.attachments)})


def seal(document: dict[str, object], files: dict[str, bytes]) -> dict[str, bytes]:
    """Add a manifest to `files`: the document, headed by the format number and the checksums."""
    checksums = {MANIFEST: _BLANK.decode()}
    checksums |= {name: sha256(content).hexdigest() for name, content in files.items()}
    head = {"format": FORMAT, "checksums": checksums}
    text = msgspec.json.format(msgspec.json.encode(head | document), indent=1)
    return {**files, MANIFEST: text.replace(_BLANK, sha256(text).hexdigest().encode(), 1)}


def _pack(arrays: Arrays) -> bytes:
    # safetensors copies an array's memory as it lies, whatever its strides.
    return safetensors.numpy.save({key: np.ascontiguousarray(a) for key, a in arrays.items()})


def read_manifest(folder: Path) -> Manifest:
    with reading_version(folder):
        return _decode(read_file(folder / MANIFEST), folder)[0]


def read_version(folder: Path) -> Version:
    """The arrays are copied into memory, so that no later change to a file can reach a kernel."""
    with reading_version(folder):
        manifest, envelope = _decode(read_file(folder / MANIFEST), folder)
        arrays = _unpack(folder / ARRAYS, envelope.checksums)
        attachments = _unpack(folder / ATTACHMENTS, envelope.checksums)
        outputs = restore(envelope.graph, arrays, manifest.schema.width)
        check_graph(manifest, outputs)
        check_attachments(manifest, attachments)
        version = Version(manifest, outputs, attachments, folder.parent.name, int(folder.name))
        # Building the models checks the schema and their limits.
        version.model()
    return version


def _decode(text: bytes, folder: Path) -> tuple[Manifest, _Envelope]:
    check_format(text, folder / MANIFEST)
    envelope = msgspec.json.decode(text, type=_Envelope)
    own = envelope.checksums[MANIFEST]
    _check_sum(MANIFEST, text.replace(own.encode(), _BLANK, 1), own)
    manifest = msgspec.json.decode(text, type=Manifest)
    check_manifest(manifest)
    return manifest, envelope


def _unpack(path: Path, checksums: dict[str, str]) -> Arrays:
    content = read_file(path)
    _check_sum(path.name, content, checksums[path.name])
    arrays = safetensors.numpy.load(content)
    for name, array in arrays.items():
        # Compiled code takes a flag to be 0 or 1, and may compute an index from it.
        require(array.dtype != bool or (array.view(np.uint8) <= 1).all(), f"flags in {name!r}")
    return arrays


def _check_sum(name: str, content: bytes, checksum: str) -> None:
    if sha256(content).hexdigest() != checksum:
        raise ValueError(f"{name} does not match its checksum")


def check_format(text: bytes, path: Path) -> None:
    """Refuse a JSON file of a later format, before anything else in it is believed."""
    number = msgspec.json.decode(text, type=_Numbered).format
    if number > FORMAT:
        raise RegistryError(
            f"{path} has format {number}, which is newer than the format {FORMAT} that this "
            "release of Ensemblist reads. Upgrade Ensemblist.",
            "newer_format",
        )
    require(number == FORMAT, f"format {FORMAT}, not {number}")


@contextmanager
def reading(what: str, remedy: str) -> Iterator[None]:
    """Turn every sign of damage into one clear refusal."""
    try:
        # Absurd values are refused by the checks; NumPy need not warn of them as well.
        with np.errstate(all="ignore"):
            yield
    except OSError as error:
        raise RegistryError(f"{what} cannot be read: {error}.", "unreadable") from error
    except _DAMAGE as error:
        reason = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        # The reason may quote the damaged file, and is bound for terminals and logs.
        reason = "".join(filter(str.isprintable, reason[:300])).rstrip(".")
        raise RegistryError(f"{what} is damaged: {reason}. {remedy}", "damaged") from error


@contextmanager
def reading_version(folder: Path) -> Iterator[None]:
    with reading(
        f"Version {folder.name} of {folder.parent.name!r}",
        "If it is still being copied, wait; otherwise restore its folder or use another version.",
    ):
        yield
