"""The pages under a site's reports folder."""
