/* The machine's CPUs, and the units and faults that have registered. */
#include <string.h>

#include "sim/core/core.h"

#define VIOLATIONS_PRINTED 20 /* different ones, of each rule */

struct machine machine;
struct unit *units[MAX_UNITS];

static unsigned unit_count;
static GList *faults;

void unit_register(struct unit *unit)
{
	g_assert(unit_count < MAX_UNITS);
	unit->index = unit_count;
	units[unit_count++] = unit;
}

static int by_name(const void *left, const void *right)
{
	const struct fault *a = left, *b = right;

	return g_ascii_strcasecmp(a->name, b->name);
}

void fault_register(const struct fault *fault)
{
	faults = g_list_insert_sorted(faults, (void *)fault, by_name);
}

const GList *fault_list(void)
{
	return faults;
}

const struct fault *fault_find(const char *name)
{
	const GList *found = g_list_find_custom(faults, &(struct fault){.name = name}, by_name);

	return found ? found->data : NULL;
}

void machine_describe(const GPtrArray *description)
{
	g_assert(description->len <= MAX_CPUS);
	machine.cpu_count = description->len;
	machine.sockets = 0;
	for_each_cpu(cpu) {
		const unsigned index = cpu - machine.cpus;

		*cpu = (struct cpu){.index = index, .cpuid = description->pdata[index]};
		cpu->id = identify(cpu->cpuid);
		if (!index || cpu->id.package != cpu[-1].id.package)
			machine.sockets++;
		cpu->socket = machine.sockets - 1;
	}
}

void warm_caches(void)
{
	if (!machine.caches_warm)
		machine.emulator->trace_accesses();
	machine.caches_warm = true;
}

void count_event(struct cpu *cpu, enum event event)
{
	NOTIFY(cpu, cpu->watchers[WATCH_EVENTS], event, event);
}

void machine_count_smi(void)
{
	for_each_cpu(cpu) {
		NOTIFY(cpu, cpu->units, interrupt, VECTOR_SMI);
		count_event(cpu, EVENT_SMIS);
	}
}

/* SplitMix64 */
uint64_t random_bits(struct cpu *cpu)
{
	uint64_t mixed = cpu->random += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

uint64_t random_below(struct cpu *cpu, uint64_t limit)
{
	return random_bits(cpu) % limit;
}

void violation(const struct cpu *cpu, const char *rule, const char *format, ...)
{
	static GData *printed; /* for each rule, a set of texts */
	GHashTable *texts = g_datalist_get_data(&printed, rule);
	va_list arguments;
	char *text;

	machine.violations++;
	if (!texts) {
		texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		g_datalist_set_data(&printed, rule, texts);
	}
	if (g_hash_table_size(texts) == VIOLATIONS_PRINTED)
		return;
	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (g_hash_table_add(texts, text))
		fprintf(stderr, "pmuscope-sim: violation: %s: CPU %u: %s\n", rule, cpu->index,
		        text);
}

unsigned tsc_mhz(void)
{
	return machine.options.noisy ? TSC_MHZ_NOISY : TSC_MHZ_QUIET;
}

uint64_t tsc_ticks(uint64_t nanoseconds)
{
	return nanoseconds / 1000 * tsc_mhz() + nanoseconds % 1000 * tsc_mhz() / 1000;
}
