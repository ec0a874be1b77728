"""The Feast feature store, which training reads offline and the service reads online."""
