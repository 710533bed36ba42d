"""The half to develop against."""
