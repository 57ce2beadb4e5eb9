# Speed and size against their targets. BENCHMARKS names some of the scripts here.
BENCHMARKS ?= $(wildcard tests/speed/*.sh)

.PHONY: bench
bench: all linux-guest $(BUILD)/bench/empty.elf
	@scripts/bench.sh $(BUILD)/bench.json $(BENCHMARKS)

$(BUILD)/bench/empty.elf: tests/speed/empty.S
	@mkdir -p $(@D)
	$(QUIET)$(CC) -nostdlib -static -no-pie -Wl,--build-id=none,-z,noexecstack $< -o $@
