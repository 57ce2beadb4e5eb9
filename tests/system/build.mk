test-system bench: $(BUILD)/seal

$(BUILD)/seal: $(BUILD)/host/tests/system/seal.o
	$(QUIET)$(CC) $^ -lz -o $@

test-system: $(BUILD)/read_screen $(BUILD)/varstore
$(BUILD)/host/tests/system/read_screen.o tidy/tests/system/read_screen.c: \
	HOST_CFLAGS += -idirafter /usr/share/grub
$(BUILD)/read_screen $(BUILD)/varstore: $(BUILD)/%: $(BUILD)/host/tests/system/%.o
	$(QUIET)$(CC) $^ -lglib-2.0 -o $@
