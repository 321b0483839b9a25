# About 20 minutes. For a short trial: make soak SOAK_SAMPLES=4000
SOAK_SAMPLES ?= 100000

.PHONY: soak

soak: $(PROGRAM) $(TEST_PROGRAMS)
	GPUMEMTOP=$(abspath $(PROGRAM)) GPUMEMTOP_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests \
		PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -u -m soak $(SOAK_SAMPLES)
