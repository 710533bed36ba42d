"""What is known about model families, and how their weights get here."""
