"""The knowledge graph: entities, and how closely they are related (Guo et al. 2014)."""

from importlib import import_module
from typing import Any

__all__ = [
    "Graph",
    "GraphWeighter",
    "add",
    "build",
    "classify",
    "discover",
    "export",
    "load",
    "remove",
    "show",
    "weights",
]


def __getattr__(name: str) -> Any:
    """Users know the functions of `labelmend.api.graph` by this package's name. They load on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'labelmend.graph' has no attribute '{name}'")
    return getattr(import_module("labelmend.api.graph"), name)


def __dir__() -> list[str]:
    return __all__
