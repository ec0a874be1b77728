"""Each model is one module of this package."""
