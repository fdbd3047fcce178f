"""Reads Marian's binary format into fp32 tensors and the model's settings.

The file is little-endian. It has a version and a count; for each tensor the length of its name, its type, its rank and
its size in bytes; all names; all shapes; some padding, after its own length; and each tensor's bytes.
"""

import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from dragoman_export.errors import ExportError
from dragoman_export.network.description import Array
from dragoman_export.sources.firefox.files import DamagedFileError, File

_VERSION = 1
_FLOAT32, _INT8 = 0x404, 0x4101
_SETTINGS = "special:model.yml"


@dataclass(frozen=True)
class MarianModel:
    tensors: dict[str, Array]  # by Marian's names, in the shapes that it states
    settings: dict[str, Any]


class _Cursor:
    def __init__(self, file: File) -> None:
        self._name, self._rest = file.name, memoryview(file.content)

    def take(self, size: int) -> memoryview:
        if size > len(self._rest):
            raise DamagedFileError(self._name, "is cut off")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def numbers(self, count: int, dtype: str = "<u8") -> list[int]:
        numbers: list[int] = np.frombuffer(self.take(count * np.dtype(dtype).itemsize), dtype).tolist()
        return numbers


def read_model(file: File) -> MarianModel:
    cursor = _Cursor(file)
    version, count = cursor.numbers(2)
    if version != _VERSION:
        raise ExportError(f"{file.name} is not a model in Marian's binary format, version {_VERSION}")
    headers = list(struct.iter_unpack("<4Q", cursor.take(32 * count)))
    names = [_text(cursor.take(name_length)) for name_length, _, _, _ in headers]
    shapes = [cursor.numbers(rank, "<u4") for _, _, rank, _ in headers]
    cursor.take(*cursor.numbers(1))
    tensors, settings = {}, None
    for name, shape, (_, kind, _, size) in zip(names, shapes, headers, strict=True):
        content = cursor.take(size)
        if name == _SETTINGS:
            settings = _settings(file, content)
        elif "QuantMultA" not in name:  # Marian's fixed scales for activations. Ours are found for each row
            tensors[name] = _tensor(file, name, kind, shape, content)
    if settings is None:
        raise ExportError(f"{file.name} has no {_SETTINGS}, and so doesn't say what kind of model it is")
    return MarianModel(tensors, settings)


def _text(content: memoryview) -> str:
    return bytes(content).partition(b"\0")[0].decode(errors="replace")


def _settings(file: File, content: memoryview) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(_text(content)))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise DamagedFileError(file.name, f"has an unreadable {_SETTINGS}") from error


def _tensor(file: File, name: str, kind: int, shape: list[int], content: memoryview) -> Array:
    if kind not in (_FLOAT32, _INT8):
        raise ExportError(f"{file.name} stores {name} as type {kind:#x}; only float32 and intgemm8 are implemented")
    count = math.prod(shape)
    if len(shape) != 2 or not count or len(content) < (4 * count if kind == _FLOAT32 else count + 4):
        raise DamagedFileError(file.name, f"has a tensor, {name}, whose bytes don't fit its shape")
    if kind == _FLOAT32:
        values = np.frombuffer(content, "<f4", count).reshape(shape).astype(np.float32)
    else:
        # The bytes are followed by the number that the weights were multiplied by.
        integers, multiplier = np.frombuffer(content, np.int8, count), np.frombuffer(content, "<f4", 1, count)
        # All matrices but the embeddings are stored transposed, as Marian's integer product wants them.
        integers = integers.reshape(shape) if name.endswith("Wemb") else integers.reshape(shape[::-1]).T
        with np.errstate(all="ignore"):
            values = np.ascontiguousarray(integers) / multiplier
    if not np.isfinite(values).all():
        raise DamagedFileError(file.name, f"has a tensor, {name}, with values that are not finite")
    return values
