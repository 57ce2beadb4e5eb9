#include "arch/x86/smp/smp.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/cpu_call.h"

#define INIT_DELAY (10 * MILLISECOND)
#define STARTUP_DELAY (200 * MICROSECOND)
#define ARRIVAL_GAP (5 * SECOND) /* the wait ends when no CPU has arrived for this long */

/* Its two addresses start as offsets into the trampoline. */
struct trampoline_data {
	uint32_t page_tables;
	uint32_t long_mode_address;
	uint16_t code_selector, gdt_limit;
	uint32_t gdt_address;
} __attribute__((packed));

extern const char trampoline_start[], trampoline_data[], trampoline_end[];

/* For trampoline.S. */
uint64_t ap_page_tables;
uint32_t ap_next_ticket, ap_stack_count;
void *ap_stack_tops[MAX_CPUS];

unsigned cpus_listed = 1;

static uint32_t apic_ids[MAX_CPUS];
static struct cpuset invited;
static unsigned arrivals;
static PER_CPU bool arrived;

void smp_ap_main(void)
{
	const uint32_t apic_id = apic_enter_mode();

	for_each_cpu(number, &invited) {
		if (apic_ids[number] != apic_id)
			continue;
		cpu_init(number);
		apic_init();
		THIS_CPU(arrived) = true;
		__atomic_add_fetch(&arrivals, 1, __ATOMIC_RELEASE);
		cpu_serve_calls();
	}
}

static uint64_t install_trampoline(void)
{
	const uint64_t page = memory_keep_low_page();
	const uintptr_t start = (uintptr_t)trampoline_start;

	if (!page)
		return 0;
	struct trampoline_data *data = ram_pointer(page + (uintptr_t)trampoline_data - start);

	memcpy(ram_pointer(page), trampoline_start, (uintptr_t)trampoline_end - start);
	data->page_tables = pages_boot_root();
	data->long_mode_address += page;
	data->gdt_address += page;
	asm volatile("mov %%cr3, %0" : "=r"(ap_page_tables));
	return page;
}

/* NULL, or why the CPU cannot be started. */
static const char *invite(unsigned number, uint64_t trampoline)
{
	if (!trampoline)
		return "no free RAM below 1 MiB";
	if (!apic_can_reach(apic_ids[number]))
		return "its APIC id needs x2APIC";
	char *stack = memory_keep(STACK_SIZE);
	void *variables = memory_keep(cpu_variables_size());

	if (!stack || !variables)
		return "out of memory";
	cpu_prepare(number, apic_ids[number], variables);
	ap_stack_tops[ap_stack_count++] = stack + STACK_SIZE;
	cpuset_add(&invited, number);
	return NULL;
}

static void send_to_invited(uint32_t delivery, uint64_t then_wait)
{
	for_each_cpu(number, &invited)
		apic_send(apic_ids[number], delivery);
	delay(then_wait);
}

static void wake_invited(uint64_t trampoline)
{
	send_to_invited(APIC_INIT, INIT_DELAY);
	send_to_invited(APIC_STARTUP | trampoline / PAGE_SIZE, STARTUP_DELAY);
	send_to_invited(APIC_STARTUP | trampoline / PAGE_SIZE, STARTUP_DELAY);
	for (unsigned seen = 0; seen < ap_stack_count; seen = ONCE(arrivals))
		if (!WAIT_UNTIL(ONCE(arrivals) != seen, ARRIVAL_GAP))
			break;
}

void smp_start(bool wanted, void (*not_started)(unsigned cpu, uint32_t apic_id, const char *why))
{
	const uint64_t trampoline = install_trampoline();

	cpuset_add(&online_cpus, 0);
	for (unsigned i = 0; i < firmware_madt.cpus && cpus_listed < MAX_CPUS; i++) {
		if (firmware_madt.apic_ids[i] == this_cpu()->apic_id)
			continue;
		const unsigned number = cpus_listed++;

		apic_ids[number] = firmware_madt.apic_ids[i];
		const char *why = wanted ? invite(number, trampoline) : NULL;

		if (why)
			not_started(number, apic_ids[number], why);
	}
	if (ap_stack_count)
		wake_invited(trampoline);
	for_each_cpu(number, &invited) {
		if (ONCE(*PER_CPU_POINTER(arrived, number))) {
			cpuset_add(&online_cpus, number);
			continue;
		}
		/* So that it cannot start halfway through a test. */
		apic_send(apic_ids[number], APIC_INIT);
		not_started(number, apic_ids[number], "no answer to INIT and start-up IPIs");
	}
}
