"""Use a trained run: predict, ask, evaluate, serve. Nothing here imports TensorFlow."""
