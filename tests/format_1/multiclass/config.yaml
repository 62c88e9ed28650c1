dataset:
  name: null
  path: table.csv
  url: null
  sha256: null
  target: grade
  task: auto
  positive: null
  labels: null
  features:
  - age
  - weight
  - city
  - seen
  categorical: []
  numeric: []
  ignore: []
  group: null
  scaling: robust
  columns: null
  separator: null
  header: null
  names: null
  sheet: null
  encoding: null
  decimal: null
  date_order: null
  missing: null
  not_missing: []
  match_case: false
model:
  recipe: plain
  hidden:
  - 4
  activation: relu
  initializer: glorot_uniform
  dropout: null
  normalization: batch
  embedding: none
  bins: null
  embedding_size: null
  feature_scale: false
  linear_path: false
  members: null
  bagging: false
  cautious_decay: null
loss:
  name: auto
  gamma: 2.0
  delta: 1.0
optimizer:
  name: adam
  learning_rate: 0.03
  weight_decay: null
  momentum: 0.0
  beta_1: 0.9
  beta_2: null
  clip_norm: null
  clip_value: null
  schedule: null
  warmup: null
  layerwise: null
training:
  epochs: 20
  batch_size: null
  early_stopping: true
  patience: null
  class_weights: none
  averaging: null
  time_limit: null
split:
  kind: holdout
  seed: 0
  test_size: 0.2
  folds: 2
  repeats: 1
  column: null
  plain: false
  validation_size: null
evaluation:
  threshold: 0.5
  sensitivity: 0.9
  calibration: null
seed: 0
