# The kernel: build/pmuscope.elf.
KERNEL_TARGET_FLAGS := -ffreestanding -mcmodel=kernel -mno-red-zone -mgeneral-regs-only -fno-pic \
	-fno-pie -fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables
KERNEL_COMPILER_HEADERS := -nostdinc -isystem $(shell $(CC) -print-file-name=include)
NEWLIB := $(BUILD)/newlib
# For zlib.h and for GRUB's font.
PACKAGED_HEADERS := -idirafter /usr/include -idirafter /usr/share/grub
KERNEL_CFLAGS := $(COMMON_CFLAGS) $(KERNEL_TARGET_FLAGS) -fbuiltin -fno-strict-aliasing \
	-fno-delete-null-pointer-checks --param=min-pagesize=0 \
	-isystem $(NEWLIB)/include $(KERNEL_COMPILER_HEADERS) $(PACKAGED_HEADERS)
KERNEL_TIDY_FLAGS := $(COMMON_CFLAGS) $(KERNEL_TARGET_FLAGS) -nostdlibinc -isystem $(NEWLIB)/include \
	$(PACKAGED_HEADERS)

KERNEL_ONLY_SOURCES := $(filter-out $(PURE_SOURCES),$(sort $(shell \
	find boot arch nmi pmu kernel profile bench tests/rig tests/checks -name '*.[cS]' 2>/dev/null)))
KERNEL_OBJECTS := $(patsubst %,$(BUILD)/kernel/%.o,$(KERNEL_ONLY_SOURCES) $(PURE_SOURCES))

$(NEWLIB)/libc.a: scripts/build-newlib.sh
	$(QUIET)CC=$(CC) $< $(NEWLIB) -O2 -ffunction-sections -fdata-sections \
		$(KERNEL_TARGET_FLAGS) $(KERNEL_COMPILER_HEADERS)

$(BUILD)/kernel/%.o: % | $(NEWLIB)/libc.a
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(KERNEL_CFLAGS) -MMD -MP -c $< -o $@

KERNEL_LIBRARIES := $(shell $(CC) -print-file-name=libz.a) $(NEWLIB)/libc.a $(shell $(CC) -print-libgcc-file-name)
KERNEL_LINK_INPUTS := linker.ld scripts/link-kernel.sh scripts/symbol-table.sh $(NEWLIB)/libc.a

all: $(BUILD)/pmuscope.elf
$(BUILD)/pmuscope.elf: $(KERNEL_OBJECTS) $(KERNEL_LINK_INPUTS)
	$(QUIET)scripts/link-kernel.sh $@ $(KERNEL_OBJECTS) $(KERNEL_LIBRARIES)

# A kernel with a bug put in, for tests that must see a check fail. The patch changes one source file.
$(BUILD)/mutants/%.elf: tests/mutations/%.patch $(KERNEL_OBJECTS) $(KERNEL_LINK_INPUTS)
	@mkdir -p $(@D)
	$(QUIET)source=$$(sed -n 's|^+++ b/\([^[:space:]]*\).*|\1|p' $<); \
	copy=$(@D)/$*.$${source##*.}; \
	patch --quiet --fuzz=3 --ignore-whitespace -o $$copy $$source $<; \
	$(CC) $(KERNEL_CFLAGS) -Wno-error -w -c $$copy -o $(@D)/$*.o; \
	objects="$(KERNEL_OBJECTS)"; \
	scripts/link-kernel.sh $@ $${objects/$(BUILD)\/kernel\/$$source.o/$(@D)/$*.o} $(KERNEL_LIBRARIES)
