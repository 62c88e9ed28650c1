"""Typed settings. Every default lives in these dataclasses; YAML presets hold only changes."""
