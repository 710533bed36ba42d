"""Function to spec, arguments to values, result to text."""
