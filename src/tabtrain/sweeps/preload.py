"""Imported once by the process from which workers are forked, so that they start ready."""

import importlib

from tabtrain.training import lean

lean.request()
for module in ("training.fitting", "training.export", "reporting.pictures", "reporting.report"):
    importlib.import_module(f"tabtrain.{module}")
