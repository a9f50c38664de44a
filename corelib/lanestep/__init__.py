"""Runs and debugs HIP and CUDA programs on a simulated GPU."""
