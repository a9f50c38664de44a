"""Compiles sources with clang and g++, and caches the results."""
