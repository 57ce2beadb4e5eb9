# The whole suite, and lint. TESTS names some bats files; FILES names some files to lint.
TESTS ?= $(wildcard tests/system/*.bats)
FILES ?= $(shell find . -path ./$(BUILD) -prune -o -path ./.git -prune -o -type f \
	\( -name '*.[ch]' -o -name '*.sh' -o -name '*.bash' -o -name '*.bats' \) -printf '%P\n') .ci/run
MUTANTS := $(patsubst tests/mutations/%.patch,$(BUILD)/mutants/%.elf,$(wildcard tests/mutations/*.patch))

.PHONY: test test-system lint lint-format lint-shell lint-nmi lint-includes lint-pmu-calls
test: test-unit test-system

# Some tests only wait, so there are more jobs than CPUs.
test-system: all sim $(MUTANTS) | test-unit
	@MAKEFLAGS= bats --tap --timing --print-output-on-failure --jobs $$(($$(nproc) * 2)) $(TESTS)

lint: lint-format lint-shell lint-nmi lint-includes lint-pmu-calls $(patsubst %,tidy/%,$(filter %.c,$(FILES)))

lint-format:
	$(QUIET)xargs -r clang-format --dry-run --Werror <<<"$(filter %.c %.h,$(FILES))"

lint-shell:
	$(QUIET)xargs -r shellcheck -x <<<"$(filter-out %.c %.h,$(FILES))"
	$(QUIET)! grep -HnP '^\s*(\[\[ |\(\(|! |grep -q|cmp )(?!.*(\|\||&&))' /dev/null $(filter %.bats,$(FILES)) || \
		{ echo "These fail without saying what they got; use a helper of tests/system/common.bash."; false; }

lint-nmi: $(BUILD)/pmuscope.elf
	$(QUIET)scripts/check-nmi-text.sh $<

lint-includes:
	$(QUIET)scripts/check-includes.sh

lint-pmu-calls: $(BUILD)/pmuscope.elf
	$(QUIET)scripts/check-calls.sh $(filter $(BUILD)/kernel/pmu/branch/%,$(KERNEL_OBJECTS))

# Kernel-only code is checked against newlib's headers, the rest against the host's.
tidy_flags = $(if $(filter $(1),$(KERNEL_ONLY_SOURCES) $(DRIVER_TEST_SOURCES)),$(KERNEL_TIDY_FLAGS),$(HOST_CFLAGS))
tidy/%: % | $(BUILD)/newlib/libc.a
	$(QUIET)clang-tidy --quiet $< -- $(call tidy_flags,$<) -Wno-unknown-warning-option \
		2> >(grep -v 'warnings\? generated\.$$' >&2)
