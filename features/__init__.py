"""The Feast feature store: offline for training, online for the service."""
