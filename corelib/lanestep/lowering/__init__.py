"""Turns LLVM IR into wave instructions."""
