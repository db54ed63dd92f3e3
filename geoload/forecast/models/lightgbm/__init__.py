"""Boosted trees, and a quick way to evaluate them."""
