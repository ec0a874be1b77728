"""What is predicted: inputs, target and folds."""
