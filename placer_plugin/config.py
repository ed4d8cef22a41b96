"""`placer-plugin.toml` in the working folder: defaults for the command's options."""

import glob
import os
import tomllib
from collections.abc import Container
from pathlib import Path
from typing import Any

import click

PATH = Path("placer-plugin.toml")
VERSION = 1


class ConfigError(click.ClickException):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{PATH}: {cause}")


def read_config(known: Container[str]) -> dict[str, Any]:
    """Each option by its Python name, with the patterns in `lef` expanded."""
    if not PATH.is_file():
        return {}
    try:
        config = {key.replace("-", "_"): value for key, value in tomllib.loads(PATH.read_text("utf-8-sig")).items()}
    except (ValueError, OSError, RecursionError) as error:
        raise ConfigError(f"{error}; correct it") from error
    if (version := config.pop("version", VERSION)) != VERSION:
        raise ConfigError(f"has version {version}, but this release reads {VERSION}; upgrade placer-plugin")
    for key, value in config.items():
        if key not in known:
            raise ConfigError(f"unknown option {key!r}; correct it")
        if isinstance(value, dict) or (isinstance(value, list) and key != "lef"):
            raise ConfigError(f"{key} must be a single value; correct it")
    patterns = config.pop("lef", [])
    patterns = [os.path.expanduser(str(p)) for p in (patterns if isinstance(patterns, list) else [patterns])]  # noqa: PTH111
    lefs = [path for pattern in patterns for path in sorted(glob.glob(pattern)) or [pattern]]  # noqa: PTH207
    return {key: str(value) for key, value in config.items()} | {"lef": lefs}  # As text, to be checked as if typed.
