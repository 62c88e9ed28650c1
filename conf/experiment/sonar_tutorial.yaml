# @package _global_
# Known result: about 1.0 on its own training rows. The lesson is the validation score beside it.
defaults:
  - override /dataset: sonar
  - override /model: mlp_24_10
  - override /loss: mse
  - override /training: fixed
  - override /split: none

dataset: {scaling: none}
training: {epochs: 200, batch_size: 5}
split: {plain: true}
seed: 3
