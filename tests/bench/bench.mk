# `make bench BENCH_ARGS=--help` lists the rows. The other variables are those of tests/gpu/gpu.mk.
.PHONY: bench

bench: $(if $(PROGRAM_UNDER_TEST),,$(PROGRAM)) $(TEST_PROGRAMS) $(BUILD)/tests/bench/crowd
	$(GPU_PYTHON) -m bench $(BENCH_ARGS)

$(BUILD)/tests/bench/crowd: tests/bench/crowd.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(STANDIN_CC) -o $@ $<
