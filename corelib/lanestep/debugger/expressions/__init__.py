"""C expressions: parsed, typed, and compiled to probes that the machine runs over all lanes."""
