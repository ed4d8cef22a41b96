"""`placer-plugin.toml` in the working folder: defaults for the command's options, and what `adapt` recorded."""

import glob
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import click

from placer_plugin.options import Clocking, Options, Reading

PATH = Path("placer-plugin.toml")
VERSION = 1
_PATTERNS = ("lef", "lib")  # the options that are lists of files
_REPEATED = ("adapter", "out", "padding")  # those that may have several values


class ConfigError(click.ClickException):
    def __init__(self, path: Path, cause: str, key: str | None = None) -> None:
        super().__init__(f"{_where(path, key) if key else path}: {cause}")


@dataclass(frozen=True)
class Recorded:
    """One table of `families`."""

    adapter: str | None = None
    fpga: str | None = None
    lef: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Config:
    path: Path
    options: dict[str, Any] = field(default_factory=dict)  # by their Python names, with `_PATTERNS` expanded
    families: dict[str, Recorded] = field(default_factory=dict)

    def origin(self, keys: Iterable[str], message: str) -> str:
        """A remark on where the file sets the first of these options that an error speaks of, if any."""
        for key in filter(self.options.get, keys):
            values = self.options[key] if isinstance(self.options[key], list) else [self.options[key]]
            by_name = re.search(rf"(^|--|: (the |a )?){key.replace('_', '.')} ", message)
            if by_name or any(message.startswith(f"{Path(value)}:") for value in values):
                return f" ({key} is set in {_where(self.path, key)})"
        return ""


def _text(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig") if path.is_file() else ""


def _where(path: Path, key: str) -> str:
    """The file, and the line that sets the key."""
    setting = re.compile(rf"""\s*["']?{re.escape(key).replace("_", "[-_]")}["']?\s*=""")
    lines = (number for number, line in enumerate(_text(path).splitlines(), 1) if setting.match(line))
    return next((f"{path}:{number}" for number in lines), str(path))


def _check(path: Path, key: str, text: str | list[str], kind: click.ParamType) -> None:
    try:
        value: Any = tuple(kind.convert(each, None, None) for each in text) if isinstance(text, list) else kind(text)
    except click.BadParameter as error:
        raise ConfigError(path, f"{key}: {error.message.rstrip('.')}; correct it", key) from error
    for settings in (Reading, Clocking, Options):
        if key in (each.name for each in fields(settings)) and (problem := settings(**{key: value}).problem()):
            raise ConfigError(path, problem, key)


def read_config(known: Mapping[str, click.ParamType], path: Path | None = None) -> Config:
    """`known` has the type of each option that the file may set."""
    path = path or PATH
    try:
        config = {key.replace("-", "_"): value for key, value in tomllib.loads(_text(path)).items()}
    except (ValueError, OSError, RecursionError) as error:
        raise ConfigError(path, f"{error}; correct it") from error
    if (version := str(config.pop("version", VERSION))) != str(VERSION):
        raise ConfigError(path, f"has version {version}, but this release reads {VERSION}; upgrade placer-plugin")
    families = _read_families(path, config.pop("families", {}))
    for key, value in config.items():
        if key not in known:
            raise ConfigError(path, f"unknown option {key!r}; correct it", key)
        if key == "wire_rc":
            if not isinstance(value, list) or len(value) != 2:
                raise ConfigError(path, "wire_rc must be a list of two values, ohms and fF per micron; correct it", key)
        elif key in _REPEATED:
            config[key] = value if isinstance(value, list) else [value]
        elif isinstance(value, dict) or (isinstance(value, list) and key not in _PATTERNS):
            raise ConfigError(path, f"{key} must be a single value; correct it", key)
    lists = {key: _expanded(config.pop(key, [])) for key in _PATTERNS}
    # As text, to be checked as if typed.
    options = {key: list(map(str, value)) if isinstance(value, list) else str(value) for key, value in config.items()}
    for key, text in options.items():
        _check(path, key, text, known[key])
    return Config(path, options | lists, families)


def _expanded(patterns: Any) -> list[str]:
    patterns = [os.path.expanduser(str(p)) for p in (patterns if isinstance(patterns, list) else [patterns])]  # noqa: PTH111
    return [path for pattern in patterns for path in sorted(glob.glob(pattern)) or [pattern]]  # noqa: PTH207


def _read_families(path: Path, tables: Any) -> dict[str, Recorded]:
    def checked(key: str, value: Any) -> Any:
        return _expanded(value) if key == "lef" else os.fspath(value)

    try:
        return {name: Recorded(**{key: checked(key, keys[key]) for key in keys}) for name, keys in tables.items()}
    except (AttributeError, TypeError) as error:
        cause = "a family has only `adapter`, `fpga` and `lef`; put other options above the first [families...] line"
        raise ConfigError(path, cause) from error


def record_family(name: str, family: Recorded, path: Path = PATH) -> None:
    """Add or update its table, and make it the latest. The rest of the file stays as it is, comments included."""
    import tomlkit

    from netlist_io.files import write_atomically

    document = tomlkit.parse(_text(path) or f"version = {VERSION}\n")
    families = document.setdefault("families", tomlkit.table(is_super_table=True))
    if name in list(families)[:-1]:
        moved = families[name]
        del families[name]
        families[name] = moved
    table = families.setdefault(name, {})
    for key, value in vars(family).items():
        if value:
            table[key] = value
        else:
            table.pop(key, None)
    write_atomically(path, tomlkit.dumps(document).encode())
