"""Wall loss and remaining life."""
