# As model.fit(validation_split=0.2): the last fifth of the training rows validates, with no refit.
kind: holdout
validation_size: 0.2
