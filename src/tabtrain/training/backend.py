"""Import TensorFlow and Keras quietly. Every other module takes them from here."""

import contextlib
import functools
import os

from tabtrain.machine import usable_cores
from tabtrain.training import lean

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "1")  # a thread pool for each device

with lean.importing():
    import keras
    import tensorflow as tf

__all__ = ["devices", "keras", "tf"]


@functools.cache
def devices() -> list[str]:
    """Start TensorFlow with one single-threaded CPU device per core, and name them.

    With one thread per network, sums round the same way on any number of cores, and the cores go
    to members instead. A program that has already started TensorFlow keeps its own devices.
    """
    cores = usable_cores()
    with contextlib.suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(cores)
        processor = tf.config.list_physical_devices("CPU")[0]
        lanes = [tf.config.LogicalDeviceConfiguration()] * cores
        tf.config.set_logical_device_configuration(processor, lanes)
    return [device.name for device in tf.config.list_logical_devices("CPU")]
