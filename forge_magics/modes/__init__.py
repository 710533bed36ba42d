"""How tools get into a request, and calls out of a reply."""
