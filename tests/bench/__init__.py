"""What gpumemtop costs, beside its peers. A benchmark, not a test: a missed target is no error."""
