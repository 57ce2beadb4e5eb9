# build/drivers.elf: the kernel with the drivers' own tests added. It is never shipped.
DRIVER_TEST_SOURCES := $(wildcard tests/drivers/*.c)
DRIVER_TEST_OBJECTS := $(patsubst %,$(BUILD)/kernel/%.o,$(DRIVER_TEST_SOURCES))

test-system mutate-drivers: $(BUILD)/drivers.elf
$(BUILD)/drivers.elf: $(KERNEL_OBJECTS) $(DRIVER_TEST_OBJECTS) $(KERNEL_LINK_INPUTS)
	$(QUIET)scripts/link-kernel.sh $@ $(KERNEL_OBJECTS) $(DRIVER_TEST_OBJECTS) $(KERNEL_LIBRARIES)
