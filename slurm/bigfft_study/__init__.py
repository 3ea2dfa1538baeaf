"""Scaling studies of bigfft: their points, their jobs, and their tables and plots."""
