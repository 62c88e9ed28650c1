# Each new layer list or batch size costs a compile; the ranges cost none.
space:
  model.hidden: {choices: [[32], [128, 64], [256, 128], [128, 128, 128]]}
  model.dropout: {low: 0.01, high: 0.5}
  optimizer.learning_rate: {low: 0.0003, high: 0.03, log: true}
  optimizer.weight_decay: {low: 0.001, high: 1.0, log: true}
  optimizer.schedule: {choices: [constant, cosine]}
