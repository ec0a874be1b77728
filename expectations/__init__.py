"""Great Expectations suites generated from the site: readings in, a screening out."""
