# Epochs, batch size and patience are chosen from the table's size.
early_stopping: true
