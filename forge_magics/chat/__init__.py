"""A conversation: its loop, its history and its export."""
