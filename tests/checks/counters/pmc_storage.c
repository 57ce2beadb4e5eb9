/* Which bits each register keeps and which it refuses, and the addresses that lead to one. */
#include <inttypes.h>

#include "arch/x86/cpu/msr.h"
#include "tests/rig/branch_test.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/register_bits.h"

#define IN_USE_PMI BIT(63)
#define FIXED_ANY_THREAD BIT(2)
#define SELECT_AMD_HOST_GUEST MASK(41, 40)
#define OFFCORE_READS_AND_WRITES MASK(1, 0)
#define FRONTEND_DSB_MISS 0x11
#define SELECT_NEVER_DEFINED MASK(63, 48)

struct register_list {
	size_t count;
	struct stored at[2 * COUNTER_NUMBERS + OFFCORE_REGISTERS + 1];
};

static uint64_t select_bits(unsigned number)
{
	uint64_t defined =
	        counter_caps()->config_bits | SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT;

	if (is_intel() && number != 2)
		defined &= ~SELECT_INTEL_IN_TX_CHECKPOINTED;
	/* A hypervisor keeps for itself the bits that look beyond the guest. */
	if (is_guest())
		return defined & SELECT_COMMON_CONFIG;
	return is_intel() ? defined : defined | SELECT_AMD_HOST_GUEST;
}

static uint64_t fixed_control_bits(uint64_t counters)
{
	const bool any_thread =
	        (counter_caps()->config_bits & SELECT_INTEL_ANY_THREAD) && !is_guest();
	const uint64_t field =
	        any_thread ? FIXED_CONTROL_FIELD : FIXED_CONTROL_FIELD & ~FIXED_ANY_THREAD;
	uint64_t fields = 0;

	for_each_bit(number, counters & FIXED_COUNTERS)
		fields |= fixed_control_field(number, field);
	return fields;
}

static void add(struct register_list *list, const char *name, uint32_t msr, uint64_t bits)
{
	list->at[list->count++] = stored_bits(name, msr, bits);
}

static const char *const offcore_names[OFFCORE_REGISTERS] = {
        "MSR_OFFCORE_RSP_0", "MSR_OFFCORE_RSP_1", "MSR_OFFCORE_RSP_2", "MSR_OFFCORE_RSP_3"};

/* No counter runs whatever these hold, since the global control is not among them. */
static void list_registers(struct register_list *list)
{
	const struct counter_caps *caps = counter_caps();
	const uint64_t usable = this_counter_unit()->usable;

	for_each_bit(number, usable) {
		const bool narrow = !caps->full_width && !counter_is_fixed(number);

		set_value(number, 0);
		add(list, value_name(number).text, counter_value_msr(caps, number),
		    narrow ? INT32_MAX : counter_value_mask(caps, number));
		if (!counter_is_fixed(number))
			add(list, select_name(number).text, counter_select_msr(caps, number),
			    select_bits(number));
	}
	if (usable & FIXED_COUNTERS)
		add(list, "IA32_FIXED_CTR_CTRL", MSR_INTEL_FIXED_CONTROL,
		    fixed_control_bits(usable));
	for (unsigned i = 0; i < OFFCORE_REGISTERS && caps->model->offcore_events[i] && !is_guest();
	     i++)
		add(list, offcore_names[i], caps->model->offcore_msr + i, OFFCORE_READS_AND_WRITES);
	if (caps->model->has_frontend_msr && !is_guest())
		add(list, "MSR_PEBS_FRONTEND", MSR_INTEL_FRONTEND, FRONTEND_DSB_MISS);
}

/* The others hold all ones while one is walked and cleared, and then all zeros while it is set. */
static void check_neighbours(const struct register_list *list, const struct stored *written,
                             bool set)
{
	for (const struct stored *other = list->at; other < list->at + list->count; other++)
		if (other != written)
			require_that(rdmsr(other->msr),
			             exactly_hex(other->kept | (set ? other->bits : 0)),
			             "%s, after a write to %s,", other->name, written->name);
}

CHECK(pmc_read_back, .name = "pmc.read-back", .needs = has_counters,
      .about = "Each bit of each counter and control reads back, and changes no other register")
{
	struct register_list *list = test_memory(sizeof(*list));

	list_registers(list);
	for (size_t i = 0; i < list->count; i++)
		expect_each_bit_stored(&list->at[i]);
	for (size_t i = 0; i < list->count; i++) {
		expect_stored(&list->at[i], list->at[i].bits);
		check_neighbours(list, &list->at[i], false);
		expect_stored(&list->at[i], 0);
	}
	for (size_t i = 0; i < list->count; i++)
		expect_stored(&list->at[i], list->at[i].bits);
	for (size_t i = 0; i < list->count; i++) {
		expect_stored(&list->at[i], 0);
		check_neighbours(list, &list->at[i], true);
		expect_stored(&list->at[i], list->at[i].bits);
	}
	for (size_t i = 0; i < list->count; i++)
		expect_stored(&list->at[i], 0);
	if (counter_caps()->control_msr) {
		list->count = 0;
		add(list, CONTROL_NAME, counter_caps()->control_msr, this_counter_unit()->usable);
		expect_each_bit_stored(&list->at[0]);
		/* Where Intel faults, AMD drops the bit. */
		wrmsr_guarded(list->at[0].msr, list->at[0].kept | BIT(31));
		expect_that(rdmsr(list->at[0].msr), exactly_hex(list->at[0].kept),
		            "%s, after a write of a reserved bit,", CONTROL_NAME);
	}
}

/* Another address for a run of counters, or of their selects. */
static const struct alias {
	enum cpu_vendor vendor;
	uint32_t first_msr;
	uint64_t counters;
	bool selects;
} aliases[] = {
        {VENDOR_INTEL, MSR_INTEL_COUNTER, LEGACY_ALIASES},
        {VENDOR_INTEL, MSR_INTEL_FULL_COUNTER, LEGACY_ALIASES},
        {VENDOR_INTEL, MSR_INTEL_SELECT, LEGACY_ALIASES, .selects = true},
        {VENDOR_INTEL, MSR_INTEL_FIXED_COUNTER, ALWAYS_BUSY_FIXED_COUNTERS},
        {VENDOR_AMD, MSR_AMD_LEGACY_COUNTER, MASK(3, 0)},
        {VENDOR_AMD, MSR_AMD_LEGACY_SELECT, MASK(3, 0), .selects = true},
};

static void check_alias(const struct alias *alias, unsigned number)
{
	const struct counter_caps *caps = counter_caps();
	const uint32_t msr = alias->first_msr + number % FIRST_FIXED_COUNTER;
	const uint32_t own =
	        alias->selects ? counter_select_msr(caps, number) : counter_value_msr(caps, number);
	const struct counter_name name = alias->selects ? select_name(number) : value_name(number);
	const uint64_t marker = 0x1200 + number; /* in a select, an event that is not enabled */
	uint64_t seen = 0;

	if (msr == own || (alias->first_msr == MSR_INTEL_FULL_COUNTER && !caps->full_width))
		return;
	if (!EXPECT(wrmsr_guarded(msr, marker), "a write to %s as MSR %#x faults", name.text, msr))
		return;
	expect_that(rdmsr(own), exactly_hex(marker), "%s (MSR %#x), after a write to MSR %#x,",
	            name.text, own, msr);
	wrmsr(own, marker ^ 0xff80);
	rdmsr_guarded(msr, &seen);
	expect_that(seen, exactly_hex(marker ^ 0xff80), "%s (MSR %#x), after a write to MSR %#x,",
	            name.text, msr, own);
}

static const char *has_aliases(void)
{
	const uint32_t first = counter_caps()->counter_msr;

	if (has_counters() || (first != MSR_INTEL_COUNTER && first != MSR_AMD_LEGACY_COUNTER))
		return has_counters();
	return "each of these counters has only one address";
}

CHECK(pmc_aliases, .name = "pmc.aliases", .needs = has_aliases,
      .about = "The older addresses of a counter and of its select lead to the same registers")
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (aliases[i].vendor == counter_caps()->vendor)
			for_each_bit(number, aliases[i].counters & this_counter_unit()->usable)
				check_alias(&aliases[i], number);
}

static const char *has_in_use(void)
{
	if (has_intel_counters() || counter_caps()->version >= 4)
		return has_intel_counters();
	return "IA32_PERF_GLOBAL_INUSE came with perfmon version 4";
}

static void expect_in_use(unsigned number, uint64_t select, uint64_t expected, const char *what)
{
	const uint64_t before = rdmsr(MSR_INTEL_GLOBAL_IN_USE);

	counter_write_select(number, select);
	expect_that(rdmsr(MSR_INTEL_GLOBAL_IN_USE), exactly_hex(before | expected),
	            "IA32_PERF_GLOBAL_INUSE, with %s in %s,", what, select_name(number).text);
	counter_write_select(number, 0);
}

CHECK(pmc_in_use, .name = "pmc.in-use", .needs = has_in_use,
      .about = "IA32_PERF_GLOBAL_INUSE shows each counter that is programmed, and any interrupt "
               "enable")
{
	const struct counter_unit *unit = this_counter_unit();
	const uint64_t ours = unit->usable | (unit->survey.held ? 0 : IN_USE_PMI);
	uint64_t idle;

	if (!rdmsr_guarded(MSR_INTEL_GLOBAL_IN_USE, &idle) && is_guest())
		test_skip("the hypervisor does not offer IA32_PERF_GLOBAL_INUSE");
	expect_that(rdmsr(MSR_INTEL_GLOBAL_IN_USE) & ours, exactly_hex(0),
	            "IA32_PERF_GLOBAL_INUSE, with no counter programmed,");
	for_each_bit(number, unit->usable) {
		expect_in_use(number, SELECT_INTERRUPT, IN_USE_PMI, "only the interrupt enable");
		if (counter_is_fixed(number)) {
			expect_in_use(number, SELECT_KERNEL, BIT(number), "ring 0");
			expect_in_use(number, SELECT_USER, BIT(number), "ring 3");
		} else {
			expect_in_use(number, 0xc0, BIT(number), "an event");
			expect_in_use(number, SELECT_UMASK, 0, "only a unit mask");
		}
	}
}

/* Silicon may have a use for any one of these bits that no manual gives, but not for all. */
static void check_reserved_select(unsigned number)
{
	uint64_t taken = 0;

	for_each_bit(bit, SELECT_NEVER_DEFINED)
		if (!is_refused(counter_select_msr(counter_caps(), number), BIT(bit)))
			taken |= BIT(bit);
	expect_if(taken == SELECT_NEVER_DEFINED, taken, exactly_hex(0),
	          "the set of reserved bits that %s takes with no #GP", select_name(number).text);
}

CHECK(msr_reserved, .name = "msr.reserved", .needs = has_intel_counters,
      .about = "A write to a reserved bit or a read-only counter register faults")
{
	const struct counter_caps *caps = counter_caps();
	const uint64_t usable = this_counter_unit()->usable;

	for_each_bit(number, usable & GENERAL_COUNTERS) {
		check_reserved_select(number);
		if (caps->counter_msr == MSR_INTEL_FULL_COUNTER)
			expect_refused(value_name(number).text, counter_value_msr(caps, number),
			               caps->general_width, "above its width");
	}
	if (usable & FIXED_COUNTERS)
		expect_refused("IA32_FIXED_CTR_CTRL", MSR_INTEL_FIXED_CONTROL, 63,
		               "which is reserved");
	if (caps->status_msr) {
		expect_refused(CONTROL_NAME, caps->control_msr, 31,
		               "for a counter that is not there");
		expect_refused(STATUS_NAME, caps->status_msr, __builtin_ctzll(usable),
		               "though it is read-only");
	}
}
