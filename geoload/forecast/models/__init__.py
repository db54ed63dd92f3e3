"""A file or folder per model. `catalogue` lists them by name."""
