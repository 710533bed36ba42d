"""The data and the training of the default model's adapter. README.md explains them."""
