"""From text to values: cells, names, numbers and stamps."""
