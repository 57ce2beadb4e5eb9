#include "arch/x86/smp/apic.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/trap.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/pages.h"

#define MSR_APIC_BASE 0x1b  /* IA32_APIC_BASE */
#define BASE_X2APIC BIT(10) /* EXTD */
#define BASE_ENABLE BIT(11) /* EN */
#define BASE_ADDRESS MASK(51, 12)

#define APIC_TASK_PRIORITY 0x080                /* TPR */
#define APIC_SPURIOUS 0x0f0                     /* SVR */
#define APIC_IN_SERVICE(n) (0x100 + 0x10 * (n)) /* ISR */
#define APIC_LVT_CMCI 0x2f0
#define APIC_DESTINATION 0x310 /* ICR, bits 63:32 */
#define APIC_LVT_THERMAL 0x330
#define APIC_LVT_LINT(pin) (0x350 + 0x10 * (pin))
#define APIC_LVT_ERROR 0x370
#define APIC_EXTENDED_FEATURES 0x400 /* AMD's Extended APIC Feature Register */

#define SPURIOUS_ENABLE BIT(8)   /* APIC Software Enable */
#define COMMAND_BUSY BIT(12)     /* Delivery Status */
#define VERSION_EXTENDED BIT(31) /* AMD's EAS */
#define XAPIC_BROADCAST 0xff
#define BUSY_POLLS 100000

volatile uint32_t *xapic_registers;
uint64_t apic_stray_interrupts;
static uint64_t xapic_address;
static PER_CPU unsigned extended_lvts;

static bool wants_x2apic(enum apic_choice choice)
{
	if (!(cpuid(1, 0).ecx & BIT(21)) || choice == APIC_XAPIC) /* x2APIC */
		return false;
	for (unsigned i = 0; i < firmware_madt.cpus; i++)
		if (firmware_madt.apic_ids[i] >= XAPIC_BROADCAST)
			return true;
	/* Some SMM code hangs in x2APIC mode, so on a board it takes the firmware's word. */
	return choice == APIC_X2APIC || boot_cpu_model.under_hypervisor ||
	       acpi_allows_x2apic(acpi_table("DMAR"));
}

bool apic_choose_mode(enum apic_choice choice)
{
	if (!(cpuid(1, 0).edx & BIT(9))) /* APIC */
		return false;
	const uint64_t base = rdmsr(MSR_APIC_BASE);

	/* Once on, x2APIC mode may be locked: leaving it would fault. */
	if ((base & BASE_X2APIC) || wants_x2apic(choice))
		return true;
	xapic_address = base & BASE_ADDRESS;
	xapic_registers = map_device(xapic_address, PAGE_SIZE);
	return xapic_registers;
}

uint32_t apic_enter_mode(void)
{
	const uint64_t base = rdmsr(MSR_APIC_BASE);

	if (xapic_registers) {
		const uint64_t wanted = (base & ~BASE_ADDRESS) | xapic_address | BASE_ENABLE;

		if (base != wanted)
			wrmsr(MSR_APIC_BASE, wanted);
		return apic_read(APIC_ID) >> 24;
	}
	/* The way from disabled to x2APIC is through xAPIC. */
	if (!(base & BASE_ENABLE))
		wrmsr(MSR_APIC_BASE, base | BASE_ENABLE);
	if (!(base & BASE_X2APIC))
		wrmsr(MSR_APIC_BASE, base | BASE_ENABLE | BASE_X2APIC);
	return apic_read(APIC_ID);
}

bool apic_can_reach(uint32_t apic_id)
{
	return !xapic_registers || apic_id < XAPIC_BROADCAST;
}

unsigned apic_extended_lvts(void)
{
	return THIS_CPU(extended_lvts);
}

/* An entry that raises an SMI is the firmware's. */
NMI_CODE static void mask_entry(unsigned offset)
{
	const uint32_t entry = apic_read(offset);

	if ((entry & APIC_DELIVERY) != APIC_SMI && !(entry & APIC_MASKED))
		apic_write(offset, APIC_MASKED);
}

NMI_CODE void apic_silence_nmis(void)
{
	mask_entry(APIC_LVT_PERFORMANCE);
	mask_entry(APIC_LVT_LINT(0));
	mask_entry(APIC_LVT_LINT(1));
	for (unsigned n = 0; n < THIS_CPU(extended_lvts); n++)
		mask_entry(APIC_EXTENDED_LVT(n));
}

/* An interrupt that firmware never finished would hold off every one below it. */
static void finish_interrupts_in_service(void)
{
	for (unsigned n = 0; n < VECTORS / 32; n++)
		for (int left = __builtin_popcount(apic_read(APIC_IN_SERVICE(n))); left; left--)
			apic_eoi();
}

static void on_stray(void)
{
	__atomic_add_fetch(&apic_stray_interrupts, 1, __ATOMIC_RELAXED);
	apic_eoi();
}

void apic_init(void)
{
	trap_set_stray(on_stray);
	this_cpu()->apic_id = apic_enter_mode();
	const uint32_t version = apic_read(APIC_VERSION);
	const unsigned last_entry = bits(version, 23, 16);

	if (boot_cpu_model.vendor == VENDOR_AMD && (version & VERSION_EXTENDED))
		THIS_CPU(extended_lvts) = bits(apic_read(APIC_EXTENDED_FEATURES), 23, 16);
	apic_write(APIC_SPURIOUS, SPURIOUS_ENABLE | VECTOR_SPURIOUS);
	apic_write(APIC_TASK_PRIORITY, 0);
	apic_silence_nmis();
	mask_entry(APIC_LVT_TIMER);
	mask_entry(APIC_LVT_ERROR);
	if (last_entry >= 5)
		mask_entry(APIC_LVT_THERMAL);
	if (last_entry >= 6)
		mask_entry(APIC_LVT_CMCI);
	finish_interrupts_in_service();
	if (this_cpu_number() == 0)
		apic_write(APIC_LVT_LINT(firmware_madt.nmi_pin), APIC_NMI);
}

NMI_CODE uint64_t apic_send(uint32_t apic_id, uint32_t delivery)
{
	const uint64_t command = delivery | APIC_ASSERT;
	volatile uint32_t *registers = xapic_registers;
	uint64_t sent;

	if (!registers) {
		/* An x2APIC write does not wait for earlier stores. */
		memory_fence();
		sent = tsc_now();
		wrmsr(X2APIC_MSR(APIC_COMMAND), (uint64_t)apic_id << 32 | command);
		return sent;
	}
	for (int polls = 0; polls < BUSY_POLLS && (registers[APIC_COMMAND / 4] & COMMAND_BUSY);
	     polls++)
		cpu_pause();
	registers[APIC_DESTINATION / 4] = apic_id << 24;
	memory_fence();
	sent = tsc_now();
	registers[APIC_COMMAND / 4] = command;
	return sent;
}
