"""The program's own process, and the runtime that serves its calls."""
