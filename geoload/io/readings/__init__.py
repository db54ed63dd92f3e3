"""From tables of any shape to `Readings`."""
