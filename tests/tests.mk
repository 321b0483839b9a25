# The unit and end-to-end tests, and the stand-in driver that they run against.

# Debian's pytest belongs to the system's Python, which may not be the first on PATH.
PYTHON ?= /usr/bin/python3
PYTEST = GPUMEMTOP=$(abspath $(PROGRAM)) GPUMEMTOP_BUILD=$(abspath $(BUILD)) PYTHONDONTWRITEBYTECODE=1 \
	$(PYTHON) -m pytest
# The tests mostly wait, so more workers than cores pay off.
PYTEST_WORKERS ?= 4

CAPTURES := $(BUILD)/tests/captures
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
UNIT_RUNS := $(UNIT_TESTS:$(BUILD)/tests/unit/test_%=test-unit-%)
QUIET_UNIT_RUNS := $(UNIT_RUNS:%=quiet-%)
RUN_UNIT_TEST = GPUMEMTOP_CAPTURES=$(abspath $(CAPTURES)) $(TEST_RUNNER) $<

STANDIN := $(BUILD)/tests/standin
NVML_VARIANTS := $(basename $(notdir $(wildcard tests/standin/exports/*.map)))
TEST_PROGRAMS := $(NVML_VARIANTS:%=$(STANDIN)/%/libnvidia-ml.so.1) $(STANDIN)/libcuda.so.1 $(STANDIN)/job \
	$(addprefix $(STANDIN)/traced/,libcuda.so.1 libcupti.so.13 program)
# Not CFLAGS: a sanitizer would add its own reservations to the address space that the tests measure.
STANDIN_CC = $(CC) -std=c11 -D_GNU_SOURCE -O2 -g -pthread -fPIC $(WARNINGS) $(filter -Werror%,$(CFLAGS))

.PHONY: test test-unit test-e2e test-programs check-all $(UNIT_RUNS) $(QUIET_UNIT_RUNS)

test: test-unit test-e2e

check-all:
	.ci/check-all

test-unit: $(QUIET_UNIT_RUNS)

# One line for a program that passes, and all of the output of one that fails.
$(QUIET_UNIT_RUNS): quiet-test-unit-%: $(BUILD)/tests/unit/test_% $(CAPTURES)
	@$(RUN_UNIT_TEST) >$<.log 2>&1 || { cat $<.log; exit 1; }
	@echo "test_$*:" $$(sed -nE 's/^\[ +(PASSED|SKIPPED) +\] ([0-9]+) test.*/\2 \1/p' $<.log)

$(UNIT_RUNS): test-unit-%: $(BUILD)/tests/unit/test_% $(CAPTURES)
	$(RUN_UNIT_TEST)

test-e2e: $(PROGRAM) test-programs
	$(PYTEST) -n $(PYTEST_WORKERS) tests/e2e $(PYTEST_ARGS)

test-programs: $(TEST_PROGRAMS) $(CAPTURES)

$(BUILD)/tests/unit/%.o: ALL_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags cmocka))

# The program has the tracer only as a library, which is built without sanitizers.
$(BUILD)/tests/unit/test_trace_ledger: $(addprefix $(BUILD)/src/trace/,failures.o ledger.o ranges.o sites.o tallies.o)

$(UNIT_TESTS): %: %.o $(UNIT_HELPERS) $(ARCHIVE)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs cmocka) $(ALL_LDLIBS)

$(CAPTURES): tests/data/captures.tar.xz | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	tar -xf $< -C $(@D) --no-same-owner --touch
	@touch $@

$(TEST_PROGRAMS): $(wildcard tests/standin/*.h tests/standin/traced/*.h) tests/tests.mk | $(filter deps,$(MAKECMDGOALS))

$(STANDIN)/%/libnvidia-ml.so.1: tests/standin/exports/%.map $(addprefix tests/standin/,nvml.c driver.c scenario.c)
	@mkdir -p $(@D)
	$(STANDIN_CC) -shared -Wl,-soname,$(@F),--version-script,$< -o $@ $(filter %.c,$^)

$(STANDIN)/libcuda.so.1: $(addprefix tests/standin/,cuda.c driver.c scenario.c footprint.c)
	@mkdir -p $(@D)
	$(STANDIN_CC) -shared -Wl,-soname,$(@F),-Bsymbolic -o $@ $(filter %.c,$^)

$(STANDIN)/job: $(addprefix tests/standin/,job.c footprint.c)
	@mkdir -p $(@D)
	$(STANDIN_CC) -o $@ $(filter %.c,$^)

$(STANDIN)/traced/libcuda.so.1: $(addprefix tests/standin/,traced/cuda.c traced/memory.c driver.c scenario.c \
		footprint.c)
	@mkdir -p $(@D)
	$(STANDIN_CC) -Iinclude -shared -Wl,-soname,$(@F),-Bsymbolic -o $@ $(filter %.c,$^) -ldl

$(STANDIN)/traced/libcupti.so.13: tests/standin/traced/cupti.c $(STANDIN)/traced/libcuda.so.1
	$(STANDIN_CC) -Iinclude -shared -Wl,-soname,$(@F) -o $@ $< $(@D)/libcuda.so.1

# Its own libcuda must win over the one in LD_LIBRARY_PATH.
$(STANDIN)/traced/program: tests/standin/traced/program.c $(STANDIN)/traced/libcuda.so.1
	$(STANDIN_CC) -Iinclude -Wl,--disable-new-dtags,-rpath,'$$ORIGIN' -o $@ $< $(@D)/libcuda.so.1

-include $(TRACER_SOURCES:%.c=$(BUILD)/%.d) $(UNIT_TESTS:=.d) $(UNIT_HELPERS:.o=.d)
-include tests/*/*.mk
