"""Weights and the forward pass. The only package that imports torch; `identity` does not."""
