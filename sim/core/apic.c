/* The LVT entries that a PMU uses, and the time that an interrupt takes to arrive. */
#include "sim/core/core.h"
#include "sim/machine/leaves.h"

#define APIC_VERSION 0x30
#define APIC_EXTENDED_FEATURES 0x400
#define EXTENDED_ENTRIES 4
#define EXTENDED_VERSION 0x80050010 /* bit 31: the extended space exists */

enum {
	TYPE_FIXED = 0,
	TYPE_SMI = 2,
	TYPE_NMI = 4
};

/* Cycles */
#define NOISY_JITTER 48
#define GUEST_LATENESS 400

struct flight {
	struct timer timer;
	uint32_t lvt;
	enum source source;
};

struct apic {
	bool extended;
	uint32_t performance, extended_entries[EXTENDED_ENTRIES];
	GQueue flights;
};

void apic_reset(struct cpu *cpu)
{
	cpu->apic = g_new0(struct apic, 1);
	cpu->apic->extended = cpu->id.vendor == VENDOR_AMD &&
	                      cpu_leaf(cpu, 0x80000001, 0).ecx & EXT1_ECX_EXTENDED_APIC;
	apic_init(cpu);
}

void apic_init(struct cpu *cpu)
{
	cpu->apic->performance = LVT_MASKED;
	for (unsigned i = 0; i < EXTENDED_ENTRIES; i++)
		cpu->apic->extended_entries[i] = LVT_MASKED;
}

static uint32_t *lvt_entry(struct apic *apic, unsigned offset)
{
	if (offset == APIC_LVT_PC)
		return &apic->performance;
	for (unsigned i = 0; apic->extended && i < EXTENDED_ENTRIES; i++)
		if (offset == APIC_LVT_EXTENDED(i))
			return &apic->extended_entries[i];
	return NULL;
}

bool apic_read(const struct cpu *cpu, unsigned offset, uint32_t *value)
{
	const uint32_t *entry = lvt_entry(cpu->apic, offset);

	if (entry)
		*value = *entry;
	else if (cpu->apic->extended && offset == APIC_VERSION)
		*value = EXTENDED_VERSION;
	else if (cpu->apic->extended && offset == APIC_EXTENDED_FEATURES)
		*value = EXTENDED_ENTRIES << 16;
	else
		return false;
	return true;
}

bool apic_write(struct cpu *cpu, unsigned offset, uint32_t value)
{
	uint32_t *entry = lvt_entry(cpu->apic, offset);
	bool unmasks;

	if (!entry)
		return false;
	unmasks = *entry & ~value & LVT_MASKED;
	*entry = value & LVT_BITS;
	if (unmasks && offset == APIC_LVT_PC)
		NOTIFY(cpu, cpu->units, unmasked);
	return true;
}

void apic_mask(struct cpu *cpu, unsigned offset)
{
	*lvt_entry(cpu->apic, offset) |= LVT_MASKED;
}

static void land(struct cpu *cpu, void *state)
{
	struct flight *flight = state;

	if (field_get(flight->lvt, LVT_TYPE) == TYPE_NMI)
		stats_nmi_raised(cpu, flight->source);
	cpu_exit(cpu);
	machine.emulator->deliver(cpu->index, flight->lvt);
	cpu->interrupted = true;
	timer_cancel(cpu, &flight->timer);
	g_queue_remove(&cpu->apic->flights, flight);
	g_free(flight);
}

static bool deliverable(uint32_t lvt)
{
	const unsigned type = field_get(lvt, LVT_TYPE);

	return type == TYPE_NMI || type == TYPE_SMI ||
	       (type == TYPE_FIXED && field_get(lvt, LVT_VECTOR) >= 16);
}

void apic_raise(struct cpu *cpu, unsigned offset, enum source source, unsigned late)
{
	const uint32_t *entry = lvt_entry(cpu->apic, offset);
	const unsigned jitter = machine.options.noisy ? random_below(cpu, NOISY_JITTER) : 0;
	struct flight *flight;

	if (!entry || *entry & LVT_MASKED)
		return;
	if (!deliverable(*entry)) {
		violation(cpu, "lvt-type", "APIC register %#x holds %#x, which cannot be delivered",
		          offset, *entry);
		return;
	}
	if (is_guest(cpu))
		late += GUEST_LATENESS;
	flight = g_new(struct flight, 1);
	*flight = (struct flight){{.fire = land, .state = flight}, *entry, source};
	g_queue_push_tail(&cpu->apic->flights, flight);
	timer_set(cpu, &flight->timer, (uint64_t)machine.options.delay + late + jitter);
}

void apic_deliver_all(struct cpu *cpu)
{
	while (!g_queue_is_empty(&cpu->apic->flights))
		land(cpu, g_queue_peek_head(&cpu->apic->flights));
}
