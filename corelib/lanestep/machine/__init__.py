"""The simulated device: profiles, memory and the boundary to the C core."""
