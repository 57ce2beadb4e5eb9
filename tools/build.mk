# The host program: build/pmuscope. A tools/*.mk adds to TOOL_PACKAGES (pkg-config) or TOOL_LIBS.
TOOL_PACKAGES := glib-2.0 yajl libelf zlib
TOOL_LIBS := -lm
TOOL_SOURCES := $(wildcard tools/*.c tools/*/*.c)
include $(filter-out tools/build.mk,$(wildcard tools/*.mk))

HOST_CFLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(TOOL_PACKAGES) 2>/dev/null))
TOOL_LIBS += $(shell pkg-config --libs $(TOOL_PACKAGES) 2>/dev/null)
UNIT_LIBS += $(TOOL_LIBS)

all: $(BUILD)/pmuscope

$(BUILD)/pmuscope: $(patsubst %.c,$(BUILD)/host/%.o,$(TOOL_SOURCES) $(PURE_SOURCES))
	$(QUIET)$(CC) $^ $(TOOL_LIBS) -o $@

all: $(BUILD)/pmuscope.iso
LIBEXEC_FILES += $(BUILD)/pmuscope.elf $(BUILD)/pmuscope.iso

# With the old image gone, `image` makes one afresh instead of patching it.
$(BUILD)/pmuscope.iso: $(BUILD)/pmuscope.elf $(BUILD)/host/tools/boot/grub.o | $(BUILD)/pmuscope
	$(QUIET)rm -f $@ && $(BUILD)/pmuscope image -o $@

LOG_SOURCES := $(filter-out %/file.c,$(wildcard tools/log/*.c tools/report/*.c tools/soak/*.c \
	tools/gate/*.c)) \
	tools/command.c tools/status.c tools/files.c tools/nearest.c
$(BUILD)/unit/log_test: $(LOG_SOURCES:%.c=$(BUILD)/sanitized/%.o)
$(BUILD)/unit/shift_test: $(BUILD)/sanitized/tools/diff/shift.o $(BUILD)/sanitized/tools/diff/student.o
$(BUILD)/unit/vendor_lists_test: $(LOG_SOURCES:%.c=$(BUILD)/sanitized/%.o) \
	$(BUILD)/sanitized/tools/events/perf_table.o | event-tables
