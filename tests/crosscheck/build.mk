# Linux's own drivers and perf, on the simulator. Each C file here is a program for the guest.
# LINUX is 6.12 or 7.
LINUX ?= 6.12
export LINUX
CROSSCHECKS ?= $(wildcard tests/crosscheck/*.bats)
GUEST_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/crosscheck/*.c))
GUEST_SCRIPTS := tests/crosscheck/init.sh $(wildcard tests/crosscheck/guest/*.sh)

.PHONY: crosscheck linux-guest
crosscheck: all linux-guest
	@MAKEFLAGS= bats --tap --timing --print-output-on-failure --jobs 2 $(CROSSCHECKS)

linux-guest: sim $(BUILD)/crosscheck/initramfs.cpio
	@tests/crosscheck/fetch-linux.sh >/dev/null

$(BUILD)/crosscheck/initramfs.cpio: tests/crosscheck/make-initramfs.sh $(GUEST_PROGRAMS) $(GUEST_SCRIPTS)
	$(QUIET)$< $@ $(GUEST_PROGRAMS)

$(GUEST_PROGRAMS): $(BUILD)/%: tests/%.c
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(COMMON_CFLAGS) -static $< -o $@
