#include "tools/events/lookup.h"

#include "lib/number.h"
#include "pmu/counters/pure/event.h"
#include "pmu/pure/event_names.h"
#include "tools/each.h"
#include "tools/events/libpfm.h"
#include "tools/nearest.h"
#include "tools/status.h"

#define TSX SELECT_INTEL_IN_TX

/* Names that perf learns from Linux's drivers, not from its tables. */
static const struct {
	const char *name;
	enum cpu_vendor vendor;
	uint64_t config;
	uint64_t needs; /* bits that the core's event select must have */
} driver_events[] = {
        {.name = "slots", .vendor = VENDOR_INTEL, .config = 0x0400},
        {.name = "branch-brs", .vendor = VENDOR_AMD, .config = 0x00c4},
        {.name = "tx-start", .vendor = VENDOR_INTEL, .config = 0x01c9, .needs = TSX},
        {.name = "tx-commit", .vendor = VENDOR_INTEL, .config = 0x02c9, .needs = TSX},
        {.name = "tx-abort", .vendor = VENDOR_INTEL, .config = 0x04c9, .needs = TSX},
        {.name = "tx-conflict", .vendor = VENDOR_INTEL, .config = 0x0154, .needs = TSX},
        {.name = "cycles-t", .vendor = VENDOR_INTEL, .config = 0x3c | TSX},
        {.name = "cycles-ct",
         .vendor = VENDOR_INTEL,
         .config = 0x3c | TSX | SELECT_INTEL_IN_TX_CHECKPOINTED},
};

static const struct event_format pfm_modifiers[] = {
        {.name = "u", .mask = SELECT_USER},
        {.name = "k", .mask = SELECT_KERNEL},
        {.name = "c", .mask = SELECT_THRESHOLD},
        {.name = "i", .mask = SELECT_INVERT},
        {.name = "e", .mask = SELECT_EDGE},
        {.name = "t", .mask = SELECT_INTEL_ANY_THREAD},
        {.name = "intx", .mask = TSX},
        {.name = "intxcp", .mask = SELECT_INTEL_IN_TX_CHECKPOINTED},
};

static const struct perf_event *find(const struct perf_table *table, const struct event_core *core,
                                     const char *name)
{
	if (!table)
		return NULL;
	for_each_element(struct perf_event, event, table->events)
		if ((core ? event_core_has(core, event) : !event->is_core) &&
		    g_ascii_strcasecmp(event->name, name) == 0)
			return event;
	return NULL;
}

const struct perf_event *lookup_uncore_event(const struct event_machine *machine, const char *name)
{
	return find(machine->table, NULL, name);
}

static bool apply_pfm_modifier(char *modifier, uint64_t *config)
{
	const char *name = strsep(&modifier, "=");
	uint64_t value = 1;

	if (modifier && !number_parse(modifier, &value))
		return false;
	for (const struct event_format *each = pfm_modifiers;
	     each < pfm_modifiers + ARRAY_SIZE(pfm_modifiers); each++)
		if (g_ascii_strcasecmp(name, each->name) == 0 &&
		    value <= FIELD_GET(each->mask, UINT64_MAX)) {
			*config = (*config & ~each->mask) | FIELD_PUT(each->mask, value);
			return value || !(each->mask & (SELECT_USER | SELECT_KERNEL));
		}
	return false;
}

/* What this does not understand is left to libpfm4. */
static bool find_in_table(const struct event_machine *machine, const struct event_core *core,
                          const char *name, struct event_code *code)
{
	g_auto(GStrv) words = g_strsplit(name, ":", 0);
	g_autofree char *dotted = g_strjoin(".", words[0], words[0] ? words[1] : NULL, NULL);
	const struct perf_event *event = find(machine->table, core, dotted);
	unsigned used = 2;

	if (!event && words[0]) {
		event = find(machine->table, core, words[0]);
		used = 1;
	}
	if (!event)
		return false;
	*code = event_code_of(event);
	for (unsigned i = used; i < g_strv_length(words); i++)
		if (!apply_pfm_modifier(words[i], &code->config))
			return false;
	g_snprintf(code->rings, sizeof(code->rings), "%s%s", code->config & SELECT_USER ? "u" : "",
	           code->config & SELECT_KERNEL ? "k" : "");
	code->config &= ~(SELECT_USER | SELECT_KERNEL);
	return true;
}

static bool find_in_driver(const struct event_core *core, const char *name, struct event_code *code)
{
	const struct counter_caps *caps = &core->caps;
	struct event_attr generic;
	struct counter_event event;
	struct error ignored;

	for (size_t i = 0; i < ARRAY_SIZE(driver_events); i++)
		if (g_ascii_strcasecmp(name, driver_events[i].name) == 0) {
			*code = (struct event_code){.config = driver_events[i].config};
			return !caps->model || (caps->vendor == driver_events[i].vendor &&
			                        !(driver_events[i].needs & ~caps->config_bits));
		}
	/* A generic event comes here only if it has terms, as in cpu/instructions,cmask=1/. */
	if (!caps->model || !event_name_lookup(name, &generic) ||
	    generic.type != EVENT_TYPE_HARDWARE ||
	    !counter_event_hardware(caps, generic.config, &event, &ignored))
		return false;
	*code = (struct event_code){.config = event.config};
	return true;
}

static bool find_in_libpfm(const struct event_machine *machine, const struct event_core *core,
                           const char *name, struct event_code *code, struct error *error)
{
	static bool warned;

	if ((!core->pfm_table && !core->pfm_detects) ||
	    !libpfm_encode(core->pfm_table, name, code, error))
		return false;
	if (!machine->table && !perf_tables_exist() && !warned)
		say("the codes are libpfm4's, a few of which differ from perf's: %s",
		    perf_table_why_absent());
	warned = true;
	return true;
}

enum lookup lookup_core_event(const struct event_machine *machine, const struct event_core *core,
                              const char *name, struct event_code *code, struct error *error)
{
	error->text[0] = '\0';
	if (!find_in_table(machine, core, name, code) && !find_in_driver(core, name, code) &&
	    !find_in_libpfm(machine, core, name, code, error))
		return LOOKUP_UNKNOWN;
	return event_core_takes(core, code, error) ? LOOKUP_FOUND : LOOKUP_REFUSED;
}

char *lookup_advice(const struct event_machine *machine, const char *name)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	char generic[EVENT_GENERIC_NAME_SIZE];

	for (size_t i = 0; event_generic_name(i, generic); i++)
		g_strv_builder_add(builder, generic);
	for (size_t i = 0; i < ARRAY_SIZE(driver_events); i++)
		g_strv_builder_add(builder, driver_events[i].name);
	if (machine && machine->table)
		for_each_element(struct perf_event, event, machine->table->events)
			g_strv_builder_add(builder, event->name);

	g_auto(GStrv) names = g_strv_builder_end(builder);
	g_autofree char *nearest = nearest_names(name, (const char *const *)names);

	if (*nearest)
		return g_steal_pointer(&nearest);
	if (!machine)
		return g_strdup("; for a vendor's name write TABLE::NAME, or name the machine (run "
		                "--sim, image --cpu)");
	return g_strconcat("; ",
	                   machine->table ? "see 'pmuscope list events'" : perf_table_why_absent(),
	                   NULL);
}
