# An ensemble whose size and training follow from the table's shape. See docs/auto.md.
recipe: auto
activation: silu
initializer: lecun_normal
feature_scale: true
bagging: true
cautious_decay: 10
