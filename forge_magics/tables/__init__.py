"""Frames and files as tables, and the tool that queries them."""
