"""What a trained model is: architecture, predictor, storage. NumPy only."""
