"""Find, start, watch and stop servers; the public clients."""
