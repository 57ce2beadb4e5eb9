#include "tests/drivers/support.h"

#include <inttypes.h>
#include <string.h>

#include "arch/x86/memory/memory.h"
#include "pmu/branch/branch.h"
#include "pmu/ibs/ibs.h"
#include "pmu/pebs/pebs.h"

#define NO_PMU 9999
#define MOST_BLOCKS 128

struct event_attr attr_of(const char *text)
{
	static struct event_list list;
	const struct event_spec *spec = list.specs;
	struct event_attr attr = {.type = NO_PMU};
	struct error error;

	REQUIRE(event_list_parse(&list, text, &error), "%s", error.text);
	if (!*spec->pmu)
		return spec->attr;
	for_each_pmu(pmu)
		if (event_spec_names(spec, pmu->name) && cpuset_has(&pmu->cpus, this_cpu_number()))
			REQUIRE(event_spec_resolve(spec, pmu->id, pmu->formats, &attr, &error),
			        "%s", error.text);
	return attr;
}

struct event *try_open(struct event_attr attr, struct event *leader)
{
	struct error ignored;

	return event_open(&attr, this_cpu_number(), leader, &ignored);
}

struct event *must_open(const char *text, struct event *leader)
{
	const struct event_attr attr = attr_of(text);

	return open_or_fail(&attr, this_cpu_number(), leader);
}

void expect_words(const char *text, const char *words)
{
	EXPECT(text && strstr(text, words), "expected '%s', got '%s'", words, text ?: "nothing");
}

void expect_refusal(struct event_attr attr, struct event *leader, const char *words)
{
	const uint64_t memory = free_memory();
	struct error error = {0};

	REQUIRE(!event_open(&attr, this_cpu_number(), leader, &error),
	        "an event was opened in place of the refusal '%s'", words);
	expect_words(error.text, words);
	expect_that(free_memory(), exactly(memory), "the free memory after the refusal '%s'",
	            words);
}

struct block {
	void *start;
	size_t size;
};

/* Borrows all that there is. The list ends with an empty block. */
static const struct block *borrow_all(void)
{
	static struct block blocks[MOST_BLOCKS + 1];
	size_t count = 0;

	for (size_t size = GIB; size >= PAGE_SIZE && count < MOST_BLOCKS;) {
		void *start = memory_borrow_in(ANYWHERE, size, PAGE_SIZE);

		if (start)
			blocks[count++] = (struct block){start, size};
		else
			size /= 2;
	}
	blocks[count] = (struct block){0};
	return blocks;
}

uint64_t free_memory(void)
{
	uint64_t pages = 0;

	for (const struct block *block = borrow_all(); block->size; block++) {
		memory_return(block->start, block->size);
		pages += block->size / PAGE_SIZE;
	}
	return pages;
}

void leave_memory(uint64_t pages)
{
	void *left = test_memory(pages * PAGE_SIZE);

	borrow_all();
	memory_return(left, pages * PAGE_SIZE);
}

void run_loads(uint64_t turns)
{
	static const uint64_t word = 1;

	workload_load(turns, &word);
}

unsigned other_cpu(void)
{
	for_each_cpu(cpu, &online_cpus)
		if (cpu != this_cpu_number())
			return cpu;
	test_skip("it needs two CPUs");
}

static void add(struct controls *controls, uint32_t msr)
{
	uint64_t value;

	if (!msr || !rdmsr_guarded(msr, &value))
		return;
	controls->at[controls->count].msr = msr;
	controls->at[controls->count++].value = value;
}

static void add_counters(struct controls *controls)
{
	const struct counter_unit *unit = this_counter_unit();

	for_each_bit(number, unit->usable & GENERAL_COUNTERS)
		add(controls, counter_select_msr(&unit->caps, number));
	if (unit->usable & FIXED_COUNTERS)
		add(controls, MSR_INTEL_FIXED_CONTROL);
	add(controls, unit->caps.control_msr);
	add(controls, unit->caps.status_msr);
}

static void add_pebs(struct controls *controls)
{
	if (pebs_caps()->absent)
		return;
	if (pebs_caps()->format != PEBS_FORMAT_ARCHITECTURAL) {
		add(controls, MSR_PEBS_ENABLE);
		add(controls, MSR_DS_AREA);
		return;
	}
	add(controls, MSR_PEBS_BASE);
	add(controls, MSR_PEBS_INDEX);
	for_each_bit(number, pebs_caps()->counters)
		add(controls, pebs_cfg_c_msr(number));
}

struct controls controls_now(void)
{
	struct controls controls = {.lvt = apic_read(APIC_LVT_PERFORMANCE),
	                            .nmi_source = THIS_CPU(nmi_line).first,
	                            .irq_source = THIS_CPU(irq_line).first};

	add_counters(&controls);
	add_pebs(&controls);
	add(&controls, MSR_DEBUGCTL);
	if (!branch_caps()->absent)
		add(&controls, branch_switch_msr());
	if (!ibs_caps.absent) {
		add(&controls, MSR_IBS_OP_CTL);
		add(&controls, MSR_IBS_FETCH_CTL);
	}
	return controls;
}

void expect_controls(const struct controls *wanted, const char *when)
{
	const struct controls now = controls_now();

	for (size_t i = 0; i < now.count; i++)
		expect_that(now.at[i].value, exactly_hex(wanted->at[i].value),
		            "MSR 0x%" PRIx32 " %s", now.at[i].msr, when);
	expect_that(now.lvt, exactly_hex(wanted->lvt), "the counters' LVT entry %s", when);
	EXPECT(now.nmi_source == wanted->nmi_source && now.irq_source == wanted->irq_source,
	       "the sources of interrupts differ %s", when);
}
