# Train for all of training.epochs, as a plain model.fit does.
early_stopping: false
