"""Reading plain or compressed files, and writing files whole or not at all."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterable, Sequence
from compression import zstd
from contextlib import suppress
from pathlib import Path
from typing import Any

from netlist_io.errors import InputError, OutputError

MAX_BYTES = 2**30  # of one file, after decompression
_CHUNK = 2**24
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open, ".zst": zstd.open}
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": lambda plain: gzip.compress(plain, mtime=0),
    ".xz": lzma.compress,
    ".bz2": bz2.compress,
    ".zst": lambda plain: zstd.compress(plain, options={zstd.CompressionParameter.checksum_flag: 1}),
}


def uncompressed(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def kind_of(path: Path) -> str:
    """`.nets` for `a.nets`, `a.NETS` and `a.nets.gz`."""
    return uncompressed(path).suffix.lower()


def find(path: Path) -> Path | None:
    """The file itself, or else the same file with or without compression."""
    plain = uncompressed(path)
    return next(filter(os.path.isfile, [path, plain, *(Path(f"{plain}{suffix}") for suffix in _OPENERS)]), None)


def read_bytes(path: Path) -> bytearray:
    data = bytearray()
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            if isinstance(stream, io.BufferedReader):  # A plain file's size is known, which spares a copy.
                data = bytearray(min(path.stat().st_size, MAX_BYTES))
                del data[stream.readinto(data) :]
            while chunk := stream.read(_CHUNK):
                data += chunk
                if len(data) > MAX_BYTES:
                    raise InputError(f"is larger than the limit of {MAX_BYTES:,} bytes after decompression", path)
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        cause = getattr(error, "strerror", None) or f"truncated or corrupt ({error}); copy it again"
        raise InputError(f"cannot be read: {cause}", path) from error
    if b"\0" in data:
        raise InputError(
            "holds NUL bytes; save it as UTF-8 text, or name it .gz, .xz, .bz2 or .zst if compressed", path
        )
    if data.startswith(codecs.BOM_UTF8):
        del data[: len(codecs.BOM_UTF8)]
    return data


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that is one of `inputs`, or would hide one."""
    target = path.resolve()
    for source in inputs:
        if target in (source.resolve(), uncompressed(source).resolve()):
            raise OutputError(f"{path}: would replace {source}, which placer-plugin uses here; choose another output")


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or must not be for the sake of `inputs`."""
    check_not_input(path, inputs)
    if not path.parent.is_dir():
        raise OutputError(f"{path}: the folder {path.parent} does not exist; create it first")
    if path.exists() and not path.is_file():
        raise OutputError(f"{path}: is not a regular file; choose another output")
    if not os.access(path.resolve().parent, os.W_OK):
        raise OutputError(f"{path}: the folder is not writable; choose another output")


def _inherit_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # There is no old one, or its group is not ours to give.
        os.chown(new, -1, old.stat().st_gid)
    with suppress(OSError):  # Some file systems have no modes.
        shutil.copymode(old, new)


def write_atomically(path: Path, data: bytes, inputs: Iterable[Path] = ()) -> None:
    """Write `data`, compressed if the suffix says so. A reader sees the old file or the new one, never a part."""
    write_together({path: data}, list(inputs))


def write_together(contents: dict[Path, bytes], inputs: Sequence[Path] = ()) -> None:
    """Write files atomically. None replaces an old one until all are on the disk."""
    partial = {path: path.resolve().with_name(f".{uuid.uuid4().hex}.partial") for path in contents}
    for path in contents:
        check_writable(path, inputs)
    try:
        for path, data in contents.items():
            with partial[path].open("wb") as stream:
                _inherit_permissions(path, partial[path])
                stream.write(_COMPRESSORS.get(path.suffix.lower(), bytes)(data))
                stream.flush()
                os.fsync(stream.fileno())
        for path in contents:
            partial[path].replace(path.resolve())  # A symbolic link stays a link.
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        for leftover in partial.values():
            leftover.unlink(missing_ok=True)


def write_folder(folder: Path, contents: dict[str, bytes]) -> None:
    """Make a folder of files, all or none. One that is there already must be empty or hold these very files."""
    partial = folder.resolve().parent / f".{uuid.uuid4().hex}.partial"
    try:
        if folder.is_dir() and any(folder.iterdir()):
            if all(
                (folder / name).is_file() and (folder / name).read_bytes() == data for name, data in contents.items()
            ):
                return
            raise OutputError(f"{folder}: already holds other files; remove it or choose another output")
        partial.mkdir(parents=True)
        _inherit_permissions(folder, partial)
        for name, data in contents.items():
            (partial / name).write_bytes(data)
        partial.replace(folder.resolve())
    except OSError as error:
        raise OutputError(f"{folder}: cannot be written: {error.strerror}") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
