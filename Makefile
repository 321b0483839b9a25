VERSION := 0.2.0

PREFIX ?= /usr/local
# Not `?=`: conda's compilers export a BUILD of their own.
BUILD := build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

PROGRAM := $(BUILD)/gpumemtop
# The library that `run --trace` loads into a job. The program holds a copy of it.
TRACER := $(BUILD)/libgpumemtop-tracer.so
TRACER_SOURCES := $(sort $(wildcard src/trace/*.c))
SOURCES := $(filter-out $(TRACER_SOURCES),$(sort $(wildcard src/*/*.c src/*/*/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# Everything but main, for the unit tests and the fuzzers.
ARCHIVE := $(BUILD)/libgpumemtop.a

# Recursive, so that pkg-config runs only after `make deps` has installed it.
LIBRARIES := ncursesw libproc2 jansson libzstd zlib
LIBRARY_CFLAGS = $(filter-out -D_XOPEN_SOURCE% -D_DEFAULT_SOURCE -D_GNU_SOURCE, \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))))
LIBRARY_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wundef -Wwrite-strings
# A level set by the caller or the distribution wins; fortifying needs the optimiser.
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),, \
	$(if $(filter-out -O0,$(filter -O%,$(CFLAGS))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
HARDENING := $(FORTIFY) -fstack-protector-strong -fstack-clash-protection -fPIE

ALL_CPPFLAGS = -Iinclude -D_GNU_SOURCE -DGPUMEMTOP_VERSION='"$(VERSION)"' -DTRACER_PATH='"$(TRACER)"' \
	$(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(HARDENING) $(CFLAGS)
ALL_LDFLAGS = -pie -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)
ALL_LDLIBS = $(LIBRARY_LIBS) -ldl -lm $(LDLIBS)

.PHONY: all run demo clean
.DELETE_ON_ERROR:

all: $(PROGRAM)

$(PROGRAM): $(OBJECTS)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(ARCHIVE): $(filter-out %/main.o,$(OBJECTS))
	$(RM) $@
	$(AR) rcs $@ $^

# A job has no sanitizer's or profiler's run-time library for it.
$(TRACER): $(TRACER_SOURCES) $(wildcard include/gpumemtop/trace/*.h include/gpumemtop/gpu/*.h \
		include/gpumemtop/gpu/nvidia/cu*_abi.h) Makefile | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) -Iinclude -D_GNU_SOURCE $(CPPFLAGS) $(filter-out -fPIE -fsanitize% --coverage,$(ALL_CFLAGS)) -fPIC \
		-fvisibility=hidden -shared -s -Wl,-z,relro,-z,now,-z,nodelete,-z,defs,--as-needed \
		$(filter-out -fsanitize% --coverage,$(LDFLAGS)) -o $@ $(TRACER_SOURCES) -ldl

# Link-time optimisation loses the symbols of an asm statement.
$(BUILD)/src/host/tracer_image.o: private ALL_CFLAGS += -fno-lto
$(BUILD)/src/host/tracer_image.o: $(TRACER)

# With `make -j deps run`, nothing may compile before the packages are there.
$(BUILD)/%.o: %.c Makefile | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

run: $(PROGRAM)
	@$(PROGRAM) $(ARGS)

# A recording from a real GPU, for a machine without one.
demo: $(PROGRAM)
	@$(PROGRAM) replay tests/data/demo.jsonl $(ARGS)

clean:
	$(RM) -r $(BUILD)

-include packaging/packaging.mk tests/tests.mk tests/lint.mk
-include $(OBJECTS:.o=.d)
