# The simulator: a launcher, and a plugin for the patched QEMU that `make sim` builds.
SIM_MODEL := $(wildcard sim/*/*.c)
SIM_OBJECTS := $(SIM_MODEL:%.c=$(BUILD)/pic/%.o)
SIM_LIBS := $(shell pkg-config --libs glib-2.0 2>/dev/null)
SIM_HOOKS := sim/qemu/hooks.patch sim/qemu/pmu-hooks.h
SIM_COPIES := $(BUILD)/build-qemu.sh $(BUILD)/debian-apt.sh $(SIM_HOOKS:sim/qemu/%=$(BUILD)/%)
SIM_FILES := $(BUILD)/pmuscope-sim $(BUILD)/pmuscope-sim.so $(SIM_COPIES)
LIBEXEC_FILES += $(SIM_FILES)

# The launcher finds QEMU in the cache by the hash of the hooks.
HOST_CFLAGS += -DQEMU_KEY='"$(shell sim/build-qemu.sh --key)"'
$(BUILD)/pic/sim/launcher.o: $(SIM_HOOKS)

all: $(SIM_FILES)

.PHONY: sim
sim: all
	@sim/build-qemu.sh

# Every memory access of the guest passes through several files, so they are optimised as one.
$(BUILD)/pic/%.o: %.c
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(HOST_CFLAGS) -flto -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(BUILD)/pmuscope-sim: $(BUILD)/pic/sim/launcher.o $(SIM_OBJECTS)
	$(QUIET)$(CC) -flto=auto $^ $(SIM_LIBS) -o $@

$(BUILD)/pmuscope-sim.so: $(BUILD)/pic/sim/plugin.o $(SIM_OBJECTS)
	$(QUIET)$(CC) -flto=auto -shared $^ $(SIM_LIBS) -o $@

$(SIM_COPIES) &: sim/build-qemu.sh sim/debian-apt.sh $(SIM_HOOKS)
	@mkdir -p $(BUILD)
	$(QUIET)cp $^ $(BUILD)

# Units register themselves, so a test links them all, with a stand-in for QEMU.
$(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/sim_*_test.c)): \
	$(patsubst %.c,$(BUILD)/sanitized/%.o,$(SIM_MODEL) tests/unit/sim_guest.c)

.PHONY: lint-sim-calls
lint: lint-sim-calls
lint-sim-calls: $(filter $(BUILD)/pic/sim/core/% $(BUILD)/pic/sim/machine/%,$(SIM_OBJECTS))
	$(QUIET)scripts/check-calls.sh $^
