"""Offering the settings as command-line flags, and reading them back."""

import argparse
from collections.abc import Iterable

from pydantic import ValidationError

from dragoman.errors import InputError, first_problem
from dragoman.settings import Settings


def add_settings(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    for name in names:
        field = Settings.model_fields[name]
        default = "" if field.default in (None, []) else f" (default: {field.default})"
        action = "append" if field.default == [] else "store"
        parser.add_argument(f"--{name.replace('_', '-')}", action=action, help=f"{field.description}{default}")


def read_settings(arguments: argparse.Namespace) -> Settings:
    flags = {name: value for name in Settings.model_fields if (value := getattr(arguments, name, None)) is not None}
    try:
        return Settings(**flags)
    except ValidationError as error:
        raise InputError(f"the setting {first_problem(error)}") from None
