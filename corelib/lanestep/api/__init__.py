"""The Python API: kernels launched on NumPy arrays, and the debugger as an object."""
