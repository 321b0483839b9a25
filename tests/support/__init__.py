"""The rig that the end-to-end tests and the benchmark share; tests/README.md introduces it."""
