"""Turns translation models into Dragoman bundles. The command is `dragoman-export`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dragoman_export.portable_generation import generate_with_onnx
    from dragoman_export.sources.huggingface.portable import (
        export_marian_decoder_to_onnx,
        export_marian_encoder_to_onnx,
    )
    from dragoman_export.sources.huggingface.portable_modules import MarianDecoderONNX, MarianEncoderONNX

__all__ = [
    "MarianDecoderONNX",
    "MarianEncoderONNX",
    "export_marian_decoder_to_onnx",
    "export_marian_encoder_to_onnx",
    "generate_with_onnx",
]

_MODULES = {
    "MarianDecoderONNX": "sources.huggingface.portable_modules",
    "MarianEncoderONNX": "sources.huggingface.portable_modules",
    "export_marian_decoder_to_onnx": "sources.huggingface.portable",
    "export_marian_encoder_to_onnx": "sources.huggingface.portable",
    "generate_with_onnx": "portable_generation",
}


def __getattr__(name: str) -> Any:
    # Each name is imported on first use, so that the command and `generate_with_onnx` can start without torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"dragoman_export.{_MODULES[name]}"), name)
