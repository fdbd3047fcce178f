"""Turns torch tensors and modules into a `Network`'s arrays and layers."""

from typing import Any

from dragoman.bundle.manifest import Activation
from dragoman_export.errors import ExportError
from dragoman_export.network.description import Array, Linear, Norm

_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "swish": "swish",
    "silu": "swish",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}


def activation(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise ExportError(f"the activation {name!r} is not supported; these are: {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]


def array(tensor: Any) -> Array:
    """Return a tensor's values. A float32 tensor on the CPU is not copied."""
    values: Array = tensor.detach().cpu().float().numpy()
    return values


def read_linear(module: Any) -> Linear:
    return Linear(array(module.weight).T, None if module.bias is None else array(module.bias))


def read_norm(module: Any) -> Norm:
    bias = getattr(module, "bias", None)
    return Norm(array(module.weight), None if bias is None else array(bias))
