"""Fitting networks. The only package that imports TensorFlow."""
