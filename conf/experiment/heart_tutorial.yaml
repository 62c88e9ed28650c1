# @package _global_
# Known result: test accuracy 0.9016, and 0.85 to 0.92 over seeds.
defaults:
  - override /dataset: heart_kaggle
  - override /model: mlp_25_15
  - override /training: fixed

dataset: {scaling: standard}
model: {initializer: uniform}
training: {epochs: 200, batch_size: 40}
split: {plain: true}
