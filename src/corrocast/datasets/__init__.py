"""This package cuts labelled cases into folds, and turns cases into the columns of a model."""
