# @package _global_
# Known result: accuracy of about 0.77 on the training rows.
defaults:
  - override /dataset: diabetes
  - override /model: logistic
  - override /optimizer: sgd
  - override /training: fixed
  - override /split: none

dataset: {scaling: none}
model: {initializer: standard_normal}
optimizer: {learning_rate: 0.01}
training: {epochs: 10001, batch_size: full}
split: {plain: true}
