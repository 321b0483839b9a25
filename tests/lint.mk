# Formatting, the linters, and clang's static analyzer.
C_FILES := $(SOURCES) $(TRACER_SOURCES) $(sort $(wildcard tests/*/*.c tests/*/*/*.c packaging/*/*.c))
C_HEADERS := $(wildcard include/gpumemtop/*/*.h include/gpumemtop/*/*/*.h src/*/*.h src/*/*/*.h \
	tests/*/*.h tests/*/*/*.h)
SHELL_FILES := $(wildcard .ci/* packaging/*.sh packaging/*/*.sh packaging/*/*.bash tests/*.sh tests/*/*.sh)
TIDY_RUNS := $(C_FILES:%=tidy-%)
ANALYZER_RUNS := $(C_FILES:%=analyze-%)
# Without carets, clang does not print a count of the warnings that it hid in system headers.
TIDY_FLAGS = -std=c11 $(ALL_CPPFLAGS) $(WARNINGS) -isystem $(CUDA_INCLUDE) -fno-caret-diagnostics

.PHONY: format lint lint-format lint-layers lint-scripts lint-manual analyze $(TIDY_RUNS) $(ANALYZER_RUNS)

format:
	@clang-format -i $(C_FILES) $(C_HEADERS)

lint: lint-format lint-layers lint-scripts lint-manual $(TIDY_RUNS)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) $(C_HEADERS)

lint-layers:
	tests/layers.sh

lint-scripts:
	shellcheck $(SHELL_FILES)
	$(PYTHON) -m flake8 --max-line-length 110 tests
	cd tests && $(PYTHON) -m mypy --strict --cache-dir $(abspath $(BUILD))/mypy \
		-p support -p bench -p soak -p pictures -m gpu.record_demo -m gpu.pmon \
		-m gpu.jobs.train -m gpu.jobs.serve -m gpu.jobs.activity -m gpu.jobs.notebook -m gpu.jobs.cases

lint-manual:
	mandoc -Tlint -Wwarning man/gpumemtop.1

$(TIDY_RUNS): tidy-%:
	@clang-tidy --quiet --checks='-clang-analyzer-*' $* -- $(TIDY_FLAGS)

# All of .clang-tidy. The analyzer's checks take far longer than the others, so `make lint` leaves them out.
analyze: $(ANALYZER_RUNS)

$(ANALYZER_RUNS): analyze-%:
	@clang-tidy --quiet $* -- $(TIDY_FLAGS)
