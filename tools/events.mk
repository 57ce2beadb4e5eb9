# Event names: libpfm4's, and perf's tables from Linux's source. `make run` needs no tables.
TOOL_LIBS += -lpfm
EVENT_TABLES := $(BUILD)/pmu-events

.PHONY: event-tables
event-tables: $(EVENT_TABLES)/mapfile.csv
sim install deb: event-tables

$(EVENT_TABLES)/mapfile.csv: $(LINUX_TARBALL)
	@mkdir -p $(BUILD)
	$(QUIET)LINUX_TARBALL=$(LINUX_TARBALL) scripts/event-tables.sh $(@D)
