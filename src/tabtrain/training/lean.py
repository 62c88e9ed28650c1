"""Import Keras without the optional libraries that it loads for features we never use."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Audio, sparse input, scikit-learn wrappers, galleries, notebooks, web text: a third of the import.
UNUSED_BY_US = ("scipy.signal", "scipy.sparse", "sklearn", "matplotlib", "IPython", "chardet")

_requested = False


def request() -> None:
    """For the command line's own processes. A program that calls the API gets all of Keras."""
    global _requested
    _requested = True


@contextmanager
def importing() -> Iterator[None]:
    if not _requested:
        yield
        return
    hidden = [name for name in UNUSED_BY_US if name not in sys.modules]
    # None in sys.modules makes an import fail at once, which Keras takes as "not installed".
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
        gc.freeze()
        gc.enable()
