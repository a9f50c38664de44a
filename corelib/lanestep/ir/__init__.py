"""Reads the pinned compiler's LLVM IR and its debug metadata."""
