VERSION := 0.1.0

PREFIX ?= /usr/local
# Not `?=`: conda's compilers export a BUILD of their own.
BUILD := build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

PROGRAM := $(BUILD)/gpumemtop
SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# Everything but main, for the unit tests and the fuzzers.
ARCHIVE := $(BUILD)/libgpumemtop.a

# Recursive, so that pkg-config runs only after `make deps` has installed it.
LIBRARIES := ncursesw libproc2 jansson
LIBRARY_CFLAGS = $(filter-out -D_XOPEN_SOURCE% -D_DEFAULT_SOURCE -D_GNU_SOURCE, \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))))
LIBRARY_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wundef -Wwrite-strings
# A level set by the caller or the distribution wins; fortifying needs the optimiser.
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),, \
	$(if $(filter-out -O0,$(filter -O%,$(CFLAGS))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
HARDENING := $(FORTIFY) -fstack-protector-strong -fstack-clash-protection -fPIE

ALL_CPPFLAGS = -Iinclude -D_GNU_SOURCE -DGPUMEMTOP_VERSION='"$(VERSION)"' $(LIBRARY_CFLAGS) $(CPPFLAGS)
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
