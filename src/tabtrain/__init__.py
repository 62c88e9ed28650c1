"""Train, compare and use Keras networks on a table."""

import importlib
from typing import TYPE_CHECKING, Any

from tabtrain.errors import UserError

if TYPE_CHECKING:
    from tabtrain.api import Run, load, train

__version__ = "0.1.0"
__all__ = ["Run", "UserError", "load", "train"]


def __getattr__(name: str) -> Any:
    # Imported on first use, as every command imports this package and few need the API.
    if name not in __all__:
        raise AttributeError(f"module 'tabtrain' has no attribute '{name}'")
    return getattr(importlib.import_module("tabtrain.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
