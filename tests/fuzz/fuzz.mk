# `make fuzz`, or `make fuzz-log` for one parser. The corpora and any failing input stay in $(FUZZ).
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600

FUZZ := $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_RUNS := $(FUZZ_NAMES:%=fuzz-%)
FUZZ_SOURCES := $(filter $(addprefix src/,base/% model/% log/% present/% format/%),$(SOURCES)) \
	src/host/maps_parser.c src/gpu/nvidia/names.c \
	$(wildcard tests/unit/invariants_*.c) tests/unit/json_mutation.c
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(FUZZ)/%.o)
FUZZ_CFLAGS := -std=c11 -pthread $(WARNINGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz fuzzers $(FUZZ_RUNS)

fuzz: $(FUZZ_RUNS)

fuzzers: $(FUZZ_NAMES:%=$(FUZZ)/fuzz_%)

$(FUZZ_RUNS): fuzz-%: $(FUZZ)/fuzz_%
	@mkdir -p $(FUZZ)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=120 -print_final_stats=1 -artifact_prefix=$(FUZZ)/$*- \
		-dict=tests/fuzz/dictionaries/$*.dict $(FUZZ_ARGS) $(FUZZ)/corpus/$* tests/fuzz/seeds/$*

$(FUZZ_NAMES:%=$(FUZZ)/fuzz_%): $(FUZZ)/%: $(FUZZ)/tests/fuzz/%.o $(FUZZ_OBJECTS)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs jansson libzstd zlib) -lm

$(FUZZ)/%.o: %.c tests/fuzz/fuzz.mk | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ_NAMES:%=$(FUZZ)/tests/fuzz/fuzz_%.d)
