"""The pages that the service renders on request, where people work on what the reports show."""
