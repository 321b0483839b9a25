# These need an NVIDIA GPU, nvidia-smi, and PyTorch in the python3 that is first on PATH.
# PROGRAM_UNDER_TEST names a binary that was built elsewhere; the product is then not compiled.
GPU_RESULTS ?= $(BUILD)/gpu-results
DEMO_OUTPUT ?= $(BUILD)/demo.jsonl

GPU_PREREQUISITES := $(if $(PROGRAM_UNDER_TEST),,$(PROGRAM)) $(TEST_PROGRAMS)
GPU_PYTHON = GPUMEMTOP=$(abspath $(or $(PROGRAM_UNDER_TEST),$(PROGRAM))) GPUMEMTOP_BUILD=$(abspath $(BUILD)) \
	PYTHONPATH=tests$(PYTHONPATH:%=:%) PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -u

.PHONY: test-gpu record-demo

test-gpu: $(GPU_PREREQUISITES) $(BUILD)/tests/gpu/allocator
	GPU_RESULTS=$(abspath $(GPU_RESULTS)) PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
		$(GPU_PYTHON) -m pytest -v --tb=short tests/gpu $(PYTEST_ARGS)

record-demo: $(GPU_PREREQUISITES)
	$(GPU_PYTHON) -m gpu.record_demo $(DEMO_OUTPUT)

$(BUILD)/tests/gpu/allocator: tests/gpu/jobs/allocator.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(STANDIN_CC) -o $@ $< -ldl
