"""Files that we write, and the schema of each stored format."""
