# Event names: libpfm4's, and perf's tables from a Linux source tarball. `make run` needs no tables.
TOOL_LIBS += -lpfm
LINUX_TARBALL ?= /usr/src/linux-source-6.12.tar.xz
EVENT_TABLES := $(BUILD)/pmu-events

.PHONY: event-tables
event-tables: $(if $(wildcard $(LINUX_TARBALL)),$(EVENT_TABLES)/mapfile.csv)
	@test -e $(EVENT_TABLES) || echo "No $(LINUX_TARBALL), so no perf event tables; set LINUX_TARBALL" >&2
sim install deb: event-tables

$(EVENT_TABLES)/mapfile.csv: $(wildcard $(LINUX_TARBALL))
	@rm -rf $(@D) $(@D).new && mkdir -p $(@D).new
	$(QUIET)tar -xmf $(LINUX_TARBALL) -C $(@D).new --strip-components=6 --no-same-owner --exclude='*metric*.json' \
		--wildcards '*/tools/perf/pmu-events/arch/x86'
	@mv $(@D).new $(@D)
