"""The Prefect flow of a night, and the plain functions that it calls."""
