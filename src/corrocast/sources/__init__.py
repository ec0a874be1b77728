"""Plant and lab files, read as they come and stored for good."""
