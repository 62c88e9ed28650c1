"""Imported once by the process from which workers are forked, so that they start ready."""

import importlib

from tabtrain.pipeline import CALIBRATING, REPORTING
from tabtrain.training import lean

lean.request()
for module in ("tabtrain.training.fitting", "tabtrain.training.export", *REPORTING, *CALIBRATING):
    importlib.import_module(module)
