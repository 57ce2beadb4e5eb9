$(BUILD)/unit/soak_test: $(BUILD)/sanitized/tools/soak/period.o
