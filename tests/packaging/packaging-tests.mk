.PHONY: test-packaging

# Needs root, the package registries, and what tests/packaging/install-tools.sh installs.
test-packaging: $(PROGRAM) test-programs
	$(PYTEST) tests/packaging $(PYTEST_ARGS)
