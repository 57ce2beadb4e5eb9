/* Joins the model to the patched QEMU. Only the launcher loads it, with checked arguments. */
#include <errno.h>
#include <string.h>

#include "sim/core/emulator.h"
#include "sim/qemu/pmu-hooks.h"

/* All that is needed of QEMU's own plugin interface, version 4. */
#define EXPORTED __attribute__((visibility("default")))
EXPORTED const int qemu_plugin_version = 4;
EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
struct register_descriptor {
	void *handle;
	const char *name, *feature;
};
GArray *qemu_plugin_get_registers(void);
int qemu_plugin_read_register(void *handle, GByteArray *appended_to);

_Static_assert(TAG_ALWAYS == QEMU_PMU_ALWAYS, "tags pass through unchanged");
_Static_assert((int)VECTOR_SMI == QEMU_PMU_SMI && (int)VECTOR_INIT == QEMU_PMU_INIT,
               "vectors pass through unchanged");

static struct qemu_pmu_hooks hooks;

static void on_access(unsigned index, uint64_t address, enum qemu_pmu_access kind, unsigned size)
{
	static const enum access_kind kinds[] = {[QEMU_PMU_LOAD] = ACCESS_LOAD,
	                                         [QEMU_PMU_STORE] = ACCESS_STORE,
	                                         [QEMU_PMU_PREFETCH] = ACCESS_PREFETCH};

	if (kind == QEMU_PMU_FLUSH_LINE)
		cpu_flush_line(&machine.cpus[index], address);
	else if (kind == QEMU_PMU_FLUSH_PAGE)
		cpu_flush_page(&machine.cpus[index], address);
	else
		cpu_access(&machine.cpus[index], kinds[kind], address, size);
}

static void trace_accesses(void)
{
	hooks.access = on_access;
}

/* Reads the running CPU's register of that name, and those after it until `size` is reached. */
static void read_registers(const char *first, void *data, size_t size)
{
	static GArray *list;
	static GHashTable *by_name;
	static GByteArray *bytes;

	if (!list) {
		list = qemu_plugin_get_registers();
		by_name = g_hash_table_new(g_str_hash, g_str_equal);
		bytes = g_byte_array_new();
		for (unsigned i = 0; i < list->len; i++) {
			struct register_descriptor *each =
			        &g_array_index(list, struct register_descriptor, i);

			g_hash_table_insert(by_name, (char *)each->name, each);
		}
	}
	g_byte_array_set_size(bytes, 0);
	for (const struct register_descriptor *each = g_hash_table_lookup(by_name, first);
	     bytes->len < size; each++)
		qemu_plugin_read_register(each->handle, bytes);
	memcpy(data, bytes->data, size);
}

static uint64_t cr3(void)
{
	uint64_t value;

	read_registers("cr3", &value, sizeof(value));
	return value;
}

static void registers(struct registers *values)
{
	values->tsc = tsc_ticks(qemu_pmu_now());
	values->flags = qemu_pmu_flags();
	read_registers("rax", values->general, sizeof(values->general));
	read_registers("xmm0", values->xmm, sizeof(values->xmm));
}

static const struct emulator qemu = {
        .countdown = qemu_pmu_countdown,
        .cr3 = cr3,
        .registers = registers,
        .physical = qemu_pmu_physical,
        .x2apic = qemu_pmu_x2apic,
        .low_memory = qemu_pmu_low_memory,
        .deliver = qemu_pmu_deliver,
        .skip_time = qemu_pmu_skip_time,
        .trace_accesses = trace_accesses,
};

/* QEMU makes its CPUs after it installs plugins, so the machine starts when first needed. */
static void start_once(void)
{
	if (G_UNLIKELY(!machine.emulator))
		machine_start(&qemu);
}

static struct cpu *started_cpu(unsigned index)
{
	start_once();
	return &machine.cpus[index];
}

static uint32_t on_apic_id(unsigned index)
{
	return machine.cpus[index].id.apic_id;
}

static bool on_boundary(unsigned index, uint64_t address, uint32_t tag)
{
	return cpu_boundary(started_cpu(index), address, tag);
}

static void on_abandoned(unsigned index)
{
	cpu_abandon(started_cpu(index));
}

static void on_interrupt(unsigned index, unsigned vector, uint64_t address, unsigned cpl)
{
	cpu_interrupt(started_cpu(index), vector, address, cpl);
}

static void on_halt(unsigned index, uint64_t address, unsigned cpl)
{
	cpu_halt(started_cpu(index), address, cpl);
}

static void on_cpuid(unsigned index, uint32_t number, uint32_t subleaf, uint32_t registers[4])
{
	const struct leaf leaf = guest_cpuid(
	        started_cpu(index), (struct leaf){number, subleaf, registers[0], registers[1],
	                                          registers[2], registers[3]});

	memcpy(registers, (uint32_t[]){leaf.eax, leaf.ebx, leaf.ecx, leaf.edx},
	       sizeof(uint32_t[4]));
}

static const enum qemu_pmu_answer answers[] = {[MSR_UNCLAIMED] = QEMU_PMU_PASS_ON,
                                               [MSR_DONE] = QEMU_PMU_DONE,
                                               [MSR_FAULT] = QEMU_PMU_FAULT};

static enum qemu_pmu_answer on_read_msr(unsigned index, uint32_t msr, uint64_t *value)
{
	return answers[cpu_read_msr(started_cpu(index), msr, value)];
}

static enum qemu_pmu_answer on_write_msr(unsigned index, uint32_t msr, uint64_t value)
{
	return answers[cpu_write_msr(started_cpu(index), msr, value)];
}

static bool on_read_pmc(unsigned index, uint32_t counter, uint64_t *value)
{
	return cpu_read_pmc(started_cpu(index), counter, value);
}

static enum qemu_pmu_answer on_xsaves(unsigned index, uint64_t area, uint64_t requested,
                                      uint64_t xcr0, bool restore)
{
	return answers[cpu_xsaves(started_cpu(index),
	                          &(struct xsaves){area, requested, xcr0, restore})];
}

static bool on_read_apic(unsigned index, unsigned offset, uint32_t *value)
{
	return cpu_read_apic(started_cpu(index), offset, value);
}

static bool on_write_apic(unsigned index, unsigned offset, uint32_t value)
{
	return cpu_write_apic(started_cpu(index), offset, value);
}

static bool on_read_pci(uint32_t address, unsigned size, uint32_t *value)
{
	start_once();
	return machine_read_pci(address & ~QEMU_PMU_PCI_PORT, size, address & QEMU_PMU_PCI_PORT,
	                        value);
}

static bool on_write_pci(uint32_t address, unsigned size, uint32_t value)
{
	start_once();
	return machine_write_pci(address & ~QEMU_PMU_PCI_PORT, size, address & QEMU_PMU_PCI_PORT,
	                         value);
}

static struct qemu_pmu_hooks hooks = {
        .apic_id = on_apic_id,
        .tag = instruction_tag,
        .boundary = on_boundary,
        .abandoned = on_abandoned,
        .interrupt = on_interrupt,
        .halt = on_halt,
        .tsc = tsc_ticks,
        .cpuid = on_cpuid,
        .read_msr = on_read_msr,
        .write_msr = on_write_msr,
        .read_pmc = on_read_pmc,
        .xsaves = on_xsaves,
        .read_apic = on_read_apic,
        .write_apic = on_write_apic,
        .read_pci = on_read_pci,
        .write_pci = on_write_pci,
};

static void write_stats(uint64_t id G_GNUC_UNUSED, void *file)
{
	stats_print(file);
	if (fclose(file))
		fprintf(stderr, "pmuscope-sim: cannot write the statistics: %s\n",
		        g_strerror(errno));
}

/* The arguments are KEY=VALUE strings, ended by NULL: an environment in all but name. */
static uint64_t number(char **arguments, const char *key)
{
	return g_ascii_strtoull(g_environ_getenv(arguments, key), NULL, 10);
}

int qemu_plugin_install(uint64_t id, const void *info G_GNUC_UNUSED, int argc, char **argv)
{
	g_autofree char **arguments = memcpy(g_new0(char *, argc + 1), argv, argc * sizeof(*argv));
	g_autoptr(GError) error = NULL;
	const GPtrArray *description = dump_load(g_environ_getenv(arguments, "cpuid"), &error);

	if (!description) {
		fprintf(stderr, "pmuscope-sim: %s\n", error->message);
		return -1;
	}
	machine_describe(description);
	machine.options = (struct options){
	        .name = g_strdup(g_environ_getenv(arguments, "name")),
	        .disturb = g_strdup(g_environ_getenv(arguments, "disturb")),
	        .fault = fault_find(g_environ_getenv(arguments, "fault")),
	        .seed = number(arguments, "seed"),
	        .noisy = number(arguments, "noisy"),
	        .x2apic_locked = number(arguments, "x2apic-locked"),
	        .stats = g_environ_getenv(arguments, "stats-fd"),
	        .delay = number(arguments, "delay"),
	        .node_bytes = number(arguments, "node-mib") << 20,
	};
	if (machine.options.disturb)
		disturbances_parse(machine.options.disturbances, machine.options.disturb);
	if (g_environ_getenv(arguments, "stats-fd"))
		qemu_plugin_register_atexit_cb(id, write_stats,
		                               fdopen(number(arguments, "stats-fd"), "w"));
	qemu_pmu_hooks = &hooks;
	return 0;
}
