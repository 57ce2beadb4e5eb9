# What --code is compiled and linked with: build/code, installed as lib/pmuscope/code.
CODE_RUNTIME := tools/code/runtime/runtime.c
CODE_RUNTIME_FLAGS = $(COMMON_CFLAGS) -fno-pie -fno-stack-protector -fcf-protection=none \
	-ffunction-sections -fdata-sections -isystem $(NEWLIB)/include

all: $(BUILD)/code/runtime.o

$(BUILD)/code/libc.a: scripts/build-code-library.sh $(NEWLIB)/libc.a
	$(QUIET)CC=$(CC) $< $(@D) $(NEWLIB)/include

$(BUILD)/code/runtime.o: $(CODE_RUNTIME) lib/code_module.h $(BUILD)/code/libc.a
	$(QUIET)$(CC) $(CODE_RUNTIME_FLAGS) $(KERNEL_COMPILER_HEADERS) -c $< -o $@

tidy/$(CODE_RUNTIME): HOST_CFLAGS = $(CODE_RUNTIME_FLAGS) -nostdlibinc
