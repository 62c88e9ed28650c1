"""All that knows Hydra: composing jobs, launching them, searching."""
