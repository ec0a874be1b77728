"""Published corrosion and pressure equations, as pure functions."""
