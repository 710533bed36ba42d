"""One prompt for every row of a table."""
