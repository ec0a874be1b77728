"""What a site keeps under its state folder."""
