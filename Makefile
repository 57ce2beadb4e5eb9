# Targets: all, run, test, lint, bench, sim, crosscheck, fuzz, mutate, delay-sweep, lava, install, deb, clean.
# Each folder's rules are in its build.mk.

VERSION := 0.1.0
BUILD := build
CC := gcc
MAKEFLAGS += --no-builtin-rules -j$(shell nproc)
SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:

# Packages come first, before any rule can run beside the install.
GOALS := $(or $(MAKECMDGOALS),all)
GROUPS_run := run
GROUPS_test := run test sim deb
GROUPS_test-unit := test
GROUPS_test-system := $(GROUPS_test)
GROUPS_lint := lint test
GROUPS_bench := run test sim crosscheck bench
GROUPS_sim := sim
GROUPS_crosscheck := run test sim crosscheck
GROUPS_fuzz := fuzz
GROUPS_mutate := run sim
GROUPS_delay-sweep := run sim
GROUPS_mutate-drivers := $(GROUPS_test)
GROUPS_deb := deb
GROUPS_lava := run test lava
ifneq ($(GOALS),clean)
GROUPS := $(foreach group,$(sort build $(foreach goal,$(GOALS),$(GROUPS_$(goal)))), \
	$(if $(wildcard scripts/packages/$(group).d),$(group)))
ifneq ($(shell scripts/need.sh $(GROUPS) && echo installed),installed)
$(error the packages above could not be installed)
endif
endif

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef \
	-Wvla -Wformat=2 -Wwrite-strings -Wpointer-arith -Wno-missing-field-initializers
COMMON_CFLAGS := -std=gnu11 -O2 -g -I. -D_GNU_SOURCE -DVERSION='"$(VERSION)"' \
	-ffile-prefix-map="$(CURDIR)"=. $(WARNINGS)
HOST_CFLAGS := $(COMMON_CFLAGS)
QUIET := $(if $(V),,@)

# Code that touches no hardware: the kernel, the host program and the unit tests all compile it.
# A driver folder keeps its own in a folder named pure.
PURE_SOURCES := $(wildcard lib/*.c pmu/pure/*.c pmu/*/pure/*.c)

.PHONY: all run clean
all:

$(BUILD)/host/%.o: %.c
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(HOST_CFLAGS) -MMD -MP -c $< -o $@

include $(wildcard */build.mk) $(wildcard tests/*/build.mk)
-include $(shell find $(BUILD) -name '*.d' -type f 2>/dev/null)

run: all
	@$(BUILD)/pmuscope run $(ARGS)

clean:
	rm -rf $(BUILD)
