"""Going back: searches of the machine's history for lines, breakpoints and writes."""
