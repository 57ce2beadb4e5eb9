/* Stands in for QEMU, and pins the model's random numbers so that junk is the same in any copy. */
#include "tests/mutate/model.h"

#include <string.h>

#include "sim/machine/profile.h"

#define TOP_TABLE 0x1000
#define GIB_TABLE 0x2000
#define LARGE_TABLE 0x3000
#define SMALL_TABLES 0x4000
#define PEBS_BUFFER (MODEL_DS_AREA + 0x1000)
#define PRESENT (BITS(1, 0) | BITS(6, 5)) /* and writable, accessed and dirty */
#define LARGE BIT(7)
#define DELAY 20

static int64_t countdowns[MAX_CPUS];
static uint64_t effects, ds_area[64];

uint64_t __wrap_random_bits(struct cpu *cpu);
uint64_t __wrap_random_below(struct cpu *cpu, uint64_t limit);

uint64_t __wrap_random_bits(struct cpu *cpu G_GNUC_UNUSED)
{
	return 0;
}

uint64_t __wrap_random_below(struct cpu *cpu G_GNUC_UNUSED, uint64_t limit)
{
	return limit > 1;
}

static int64_t *countdown(unsigned cpu)
{
	return &countdowns[cpu];
}

static uint64_t cr3(void)
{
	return TOP_TABLE;
}

static uint64_t page_table_entry(uint64_t address)
{
	const uint64_t index = address % 4096 / sizeof(uint64_t);

	if (address >= SMALL_TABLES)
		return (address - SMALL_TABLES) / sizeof(uint64_t) << 12 | PRESENT;
	if (address >= LARGE_TABLE && index << 21 < MODEL_2M_PAGES)
		return (SMALL_TABLES + index * 4096) | PRESENT;
	if (address >= LARGE_TABLE)
		return index << 21 | LARGE | PRESENT;
	if (address >= GIB_TABLE)
		return index ? index << 30 | LARGE | PRESENT : LARGE_TABLE | PRESENT;
	return GIB_TABLE | PRESENT;
}

/* The debug store area is the only memory that keeps what is written. The rest is only hashed. */
static void physical(uint64_t address, void *data, unsigned size, bool write)
{
	const uint64_t offset = address - MODEL_DS_AREA;
	const bool in_ds = offset < sizeof(ds_area) && size <= sizeof(ds_area) - offset;

	for (unsigned i = 0; write && i < size; i++)
		effects = effects * 31 + address + ((const uint8_t *)data)[i];
	if (write && in_ds)
		memcpy((char *)ds_area + offset, data, size);
	else if (in_ds)
		memcpy(data, (char *)ds_area + offset, size);
	else if (!write && address < MODEL_DS_AREA && size == sizeof(uint64_t))
		*(uint64_t *)data = page_table_entry(address);
	else if (!write)
		memset(data, 0, size);
}

static void empty_pebs_buffer(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(ds_area); i++)
		ds_area[i] = low_bits(48) - 64 - i; /* the counters' reset values */
	memcpy(&ds_area[4],
	       (uint64_t[]){PEBS_BUFFER, PEBS_BUFFER, PEBS_BUFFER + 2048, PEBS_BUFFER + 512},
	       sizeof(uint64_t[4]));
}

static void registers(struct registers *all)
{
	for (size_t i = 0; i < sizeof(*all); i++)
		((uint8_t *)all)[i] = i;
}

static bool x2apic(unsigned cpu G_GNUC_UNUSED, bool enter G_GNUC_UNUSED)
{
	return false;
}

static uint64_t low_memory(void)
{
	return machine.sockets * MODEL_NODE_BYTES;
}

static void deliver(unsigned cpu, uint32_t lvt)
{
	effects = (effects * 31 + cpu_instructions(&machine.cpus[cpu])) * 31 + cpu + lvt;
}

static void skip_time(uint64_t nanoseconds G_GNUC_UNUSED)
{
}

static void trace_accesses(void)
{
}

static bool boot(const char *name)
{
	static const struct emulator emulator = {
	        .countdown = countdown,
	        .cr3 = cr3,
	        .registers = registers,
	        .physical = physical,
	        .x2apic = x2apic,
	        .low_memory = low_memory,
	        .deliver = deliver,
	        .skip_time = skip_time,
	        .trace_accesses = trace_accesses,
	};
	const struct profile *profile = profile_find(name);
	GPtrArray *description = profile ? profile_describe(profile) : NULL;

	if (!description || !description_subset(description, 0, NULL))
		return false;
	machine_describe(description);
	machine.options =
	        (struct options){.name = name, .delay = DELAY, .node_bytes = MODEL_NODE_BYTES};
	machine_start(&emulator);
	effects = 0;
	return true;
}

static void execute(struct cpu *cpu, const struct step *step)
{
	const uint32_t tag = instruction_tag((const uint8_t *)&step->value, 3, step->cpl);

	while ((--countdowns[cpu->index] < 0 || tag & TAG_ALWAYS) &&
	       cpu_boundary(cpu, step->address, tag))
		cpu_abandon(cpu);
}

static enum msr_result done_if(bool done)
{
	return done ? MSR_DONE : MSR_FAULT;
}

static enum msr_result access_register(struct cpu *cpu, const struct step *step, uint64_t *value)
{
	uint32_t dword = 0;
	bool done;

	switch (step->kind) {
	case STEP_RDMSR:
		return cpu_read_msr(cpu, step->address, value);
	case STEP_WRMSR:
		return cpu_write_msr(cpu, step->address, step->value);
	case STEP_RDPMC:
		return done_if(cpu_read_pmc(cpu, step->address, value));
	case STEP_WRITE_APIC:
		return done_if(cpu_write_apic(cpu, step->address, step->value));
	case STEP_WRITE_PCI:
		return done_if(machine_write_pci(step->address, 4, false, step->value));
	case STEP_READ_APIC:
		done = cpu_read_apic(cpu, step->address, &dword);
		break;
	default:
		done = machine_read_pci(step->address, 4, false, &dword);
	}
	*value = dword;
	return done_if(done);
}

static enum msr_result take(struct cpu *cpu, const struct step *step, uint64_t *value)
{
	switch (step->kind) {
	case STEP_EXECUTE:
		execute(cpu, step);
		break;
	case STEP_ACCESS:
		cpu_access(cpu, step->access, step->address, step->value);
		break;
	case STEP_FLUSH_LINE:
		cpu_flush_line(cpu, step->address);
		break;
	case STEP_FLUSH_PAGE:
		cpu_flush_page(cpu, step->address);
		break;
	case STEP_INTERRUPT:
		cpu_interrupt(cpu, step->value, step->address, step->cpl);
		break;
	case STEP_EMPTY_PEBS_BUFFER:
		empty_pebs_buffer();
		break;
	case STEP_HALT:
		cpu_halt(cpu, step->address, step->cpl);
		break;
	default:
		return access_register(cpu, step, value);
	}
	return MSR_DONE;
}

struct answer model_step(const struct step *step)
{
	const unsigned violations = machine.violations;
	struct answer answer = {0};

	if (step->kind == STEP_BOOT)
		return (struct answer){.result = done_if(boot(step->profile))};
	answer.result = take(&machine.cpus[step->cpu % machine.cpu_count], step, &answer.value);
	answer.value = answer.result == MSR_DONE ? answer.value : 0;
	answer.effects = effects;
	answer.violates = machine.violations != violations;
	return answer;
}
