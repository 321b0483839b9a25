"""Checks on a real GPU, and the recording of the demo."""
