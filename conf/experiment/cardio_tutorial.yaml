# @package _global_
# Known result: test accuracy of about 0.738.
defaults:
  - override /dataset: cardio
  - override /model: mlp_64_32
  - override /training: fixed
  - override /split: keras

dataset:
  features: [age, height, weight, ap_hi, ap_lo, cholesterol, gluc, smoke, alco, active]
  scaling: standard
training: {epochs: 10, batch_size: 32}
split: {plain: true, seed: 42}
