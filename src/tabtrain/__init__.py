"""Train, compare and use Keras networks on a table."""

__version__ = "0.1.0"
