# @package _global_
# Known result: accuracy 1.0 on its six points.
defaults:
  - override /dataset: toy
  - override /model: logistic
  - override /optimizer: sgd
  - override /training: fixed
  - override /split: none

dataset: {scaling: none}
model: {initializer: standard_normal}
optimizer: {learning_rate: 0.01}
training: {epochs: 10001, batch_size: full}
split: {plain: true}
