"""Record a model's replies, and replay them."""
