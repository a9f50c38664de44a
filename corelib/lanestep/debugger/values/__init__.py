"""Values across the lanes of a wave: their text, their shape, their parts."""
