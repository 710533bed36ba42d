"""Find, start, watch and stop server processes, and fetch their models."""
