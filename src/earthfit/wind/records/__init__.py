"""Values in time and space: their axes, and their reading in blocks."""
