"""The verdict on each asset, from all the evidence that there is."""
