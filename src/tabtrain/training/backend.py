"""Import TensorFlow and Keras quietly. Every other module takes them from here."""

import contextlib
import os

from tabtrain.machine import usable_cores
from tabtrain.training import lean

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

with lean.importing():
    import keras
    import tensorflow as tf

# One thread per network: sums then round the same way on any number of cores, and the cores go to
# members and jobs instead. A program that has already started TensorFlow keeps its own setting.
with contextlib.suppress(RuntimeError):
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(usable_cores())

__all__ = ["keras", "tf"]
