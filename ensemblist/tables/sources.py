"""From a path or standard input to blocks of UTF-8: opening, unpacking and decoding."""

import bz2
import codecs
import gzip
import lzma
import mmap
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from ensemblist.errors import InputError, suggest
from ensemblist.tables.limits import check_unpacked

_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NOT_TABLES = {".md", ".pdf", ".names", ".html"}
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_LEGACY = [
    "cp1252",
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "cp932",
    "cp949",
    "gb18030",
    "big5",
]
_STEP_BYTES = 16 << 20
_BYTES_IN_CACHE = 1 << 18


@dataclass
class Source:
    stream: IO[bytes]
    """The unpacked bytes."""
    file: IO[bytes]
    """What is stored, whose position tells the progress."""
    size: int
    is_workbook: bool = False

    def head(self) -> bytes:
        head = self.stream.read(4096)
        self.stream.seek(0)
        return head

    def share_read(self) -> float:
        return self.file.tell() / max(self.size, 1)

    def read(self, n_bytes: int | None = None) -> bytes:
        """About that many bytes, ending with a line; or all that are left."""
        if n_bytes is None:
            if self.stream is self.file:
                return self.stream.read()
            return b"".join(iter(lambda: self.read(_STEP_BYTES), b""))
        block = self.stream.read(n_bytes) + self.stream.readline(n_bytes)
        if len(block) % 2 and b"\0" in block[-2:]:
            block += self.stream.read(1)  # The other half of a line end in UTF-16.
        if self.stream is not self.file:
            check_unpacked(self.stream.tell(), self.file.tell())
        return block


class MappedText(mmap.mmap):
    """A whole file, mapped into memory. Reading it in would take half as long as parsing it."""

    file: IO[bytes]


Block = bytes | MappedText


@contextmanager
def open_source(path: str | Path) -> Iterator[Source]:
    """Open a file, or standard input for `-`. Its first bytes say how it is packed."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(_open(Path(path)))
        if not file.seekable():
            file = stack.enter_context(_spooled(file))
        size = file.seek(0, 2)
        file.seek(0)
        source = Source(file, file, size)
        head = source.head()
        for magic, unpack in _UNPACKERS.items():
            if head.startswith(magic):
                source.stream = stack.enter_context(unpack(file))
        if head.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(ZipFile(file))
            check_unpacked(sum(member.file_size for member in archive.infolist()), size)
            source.is_workbook = not _WORKBOOK_PARTS.isdisjoint(archive.namelist())
            if not source.is_workbook:
                source.stream = stack.enter_context(archive.open(_only_table(archive)))
            file.seek(0)
        source.is_workbook |= head.startswith(b"\xd0\xcf\x11\xe0")
        yield source


def source_of(body: bytes) -> Source:
    stream = BytesIO(body)
    return Source(stream, stream, len(body))


def utf8_blocks(
    source: Source, n_bytes: int | None, encoding: str | None, notes: list[str]
) -> Iterator[bytes]:
    """The text as UTF-8, with `\\n` for every line end and no byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    for block in iter(lambda: source.read(n_bytes), b""):
        if decoder is None and not _is_utf8(block):
            encoding = _encoding_of(block)
            decoder = codecs.getincrementaldecoder(encoding)()
            if not encoding.startswith("utf"):
                notes.append(f"Read as {encoding}. If letters look wrong, pass --encoding.")
        block = decoder.decode(block).encode() if decoder else block
        if codecs.BOM_UTF8[:1] in block:  # Files that were joined have a mark at the start of each.
            block = block.replace(codecs.BOM_UTF8, b"")
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def mapped_text(source: Source) -> MappedText | None:
    """The file as it lies, if `utf8_blocks` would change none of its bytes."""
    if source.stream is not source.file:
        return None
    try:
        text = MappedText(source.file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):  # An empty file, or one that the system cannot map.
        return None
    text.file = source.file
    return text if _is_plain(text) else None


def _is_plain(text: MappedText) -> bool:
    if text.find(b"\r") >= 0:
        return False
    if np.frombuffer(text, np.int8).min() > 0:  # ASCII.
        return True
    blocks = iter(lambda: text.read(_BYTES_IN_CACHE) + text.readline(), b"")
    is_plain = all(_is_utf8(block) and codecs.BOM_UTF8 not in block for block in blocks)
    text.seek(0)  # A map's `find` starts from its position.
    return is_plain


def _is_utf8(block: bytes) -> bool:
    try:
        return b"\0" not in block[:2] and bool(block.isascii() or block.decode())
    except UnicodeDecodeError:
        return False


def _encoding_of(block: bytes) -> str:
    """Scattered accents fit every Latin code page alike, so only other scripts are detected."""
    from charset_normalizer import from_bytes

    is_wide = b"\0" in block[:4096]
    lines = (line for line in block.splitlines() if _OTHER_SCRIPT.search(line))
    sample = block[:65536] if is_wide else b"\n".join(islice(lines, 1000))
    best = from_bytes(sample, cp_isolation=_WIDE if is_wide else _LEGACY).best() if sample else None
    return best.encoding if best else "cp1252"


def _open(path: Path) -> IO[bytes]:
    path = path.expanduser()
    if path.is_dir():
        raise InputError(f"{str(path)!r} is a folder. Name the table's file.")
    if not path.exists():
        siblings = [other.name for other in path.parent.glob("*")]
        hint = suggest(path.name, siblings)
        raise InputError(
            f"The file {str(path)!r} does not exist. "
            + (hint if hint.endswith("?") else "Check the path."),
            "file_not_found",
        )
    return path.open("rb")


@contextmanager
def _spooled(pipe: IO[bytes]) -> Iterator[IO[bytes]]:
    """A pipe cannot be rewound, as Parquet and zip need, so it goes to disk and not to memory."""
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(pipe, file)
        yield file


def _only_table(archive: ZipFile) -> ZipInfo:
    def may_be_table(member: ZipInfo) -> bool:
        path = PurePosixPath(member.filename.lower())
        is_extra = path.name.startswith((".", "readme", "licen")) or path.suffix in _NOT_TABLES
        return not (member.is_dir() or is_extra)

    members = list(filter(may_be_table, archive.infolist()))
    if len(members) != 1:
        listed = ", ".join(repr(member.filename) for member in members[:10]) or "none"
        raise InputError(f"A zip file must hold one table, but this has: {listed}. Unpack it.")
    if members[0].flag_bits & 1:
        raise InputError("The zip file is locked with a password. Unpack it first.")
    return members[0]
