"""BentoML: the model registry, the HTTP service and the bundle."""
