#include "kernel/cpuid_report.h"

#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/test.h"

#define MOST_CPUS 32
#define SMALL_MACHINE 8 /* all of its CPUs are described */
#define EXTENDED 0x80000000
#define LEAVES_IN_A_RANGE 0x30
#define SUBLEAVES 16
#define SERIAL_NUMBER_LEAF 3
#define LEAVES_IN_A_RECORD 48
#define WORDS_IN_A_LEAF 6 /* its number, its subleaf, and EAX to EDX */

#define CPUID_PDCM BIT(15) /* leaf 1, ECX */
#define IA32_PERF_CAPABILITIES 0x345

struct description {
	struct cpuid_regs leaves[2 * LEAVES_IN_A_RANGE][SUBLEAVES];
	bool has_capabilities;
	uint64_t capabilities;
};

static uint32_t leaf_number(unsigned index)
{
	return index < LEAVES_IN_A_RANGE ? index : EXTENDED + index - LEAVES_IN_A_RANGE;
}

static bool lists_levels(uint32_t leaf)
{
	return leaf == 0xb || leaf == 0x1f || leaf == 0x80000026;
}

static bool has_subleaves(uint32_t leaf)
{
	return lists_levels(leaf) || leaf == 4 || leaf == 7 || leaf == 0xd || leaf == 0x23 ||
	       leaf == 0x8000001d;
}

static void describe_this_cpu(void *argument)
{
	struct description *description = argument;
	const uint32_t highest[] = {cpuid_raw(0, 0).eax, cpuid_raw(EXTENDED, 0).eax};

	memset(description, 0, sizeof(*description));
	for (unsigned index = 0; index < ARRAY_SIZE(description->leaves); index++) {
		const uint32_t leaf = leaf_number(index);
		const unsigned subleaves = has_subleaves(leaf) ? SUBLEAVES : 1;

		if (leaf == SERIAL_NUMBER_LEAF || leaf > highest[leaf >= EXTENDED])
			continue;
		for (unsigned subleaf = 0; subleaf < subleaves; subleaf++) {
			const struct cpuid_regs regs = cpuid_raw(leaf, subleaf);

			/* Past the last level, ECX and EDX only echo the subleaf and the APIC id.
			 */
			if (lists_levels(leaf) && !bits(regs.ecx, 15, 8))
				break;
			description->leaves[index][subleaf] = regs;
		}
	}
	description->has_capabilities =
	        boot_cpu_model.vendor == VENDOR_INTEL && (cpuid(1, 0).ecx & CPUID_PDCM) &&
	        rdmsr_guarded(IA32_PERF_CAPABILITIES, &description->capabilities);
}

static void send(unsigned cpu, const struct description *description, const uint64_t *words,
                 size_t count)
{
	struct record *record = report_begin("cpuid");

	record_number(record, "cpu", cpu);
	record_hexes(record, "leaves", words, count);
	if (description->has_capabilities)
		record_hexes(record, "msrs",
		             (uint64_t[]){IA32_PERF_CAPABILITIES, description->capabilities}, 2);
	report_send(record);
}

static void send_changes(unsigned cpu, const struct description *now,
                         const struct description *before)
{
	uint64_t words[LEAVES_IN_A_RECORD * WORDS_IN_A_LEAF];
	size_t count = 0;

	for (unsigned index = 0; index < ARRAY_SIZE(now->leaves); index++) {
		for (unsigned subleaf = 0; subleaf < SUBLEAVES; subleaf++) {
			const struct cpuid_regs regs = now->leaves[index][subleaf];
			const uint64_t leaf[WORDS_IN_A_LEAF] = {leaf_number(index), subleaf,
			                                        regs.eax,           regs.ebx,
			                                        regs.ecx,           regs.edx};

			if (memcmp(&regs, &before->leaves[index][subleaf], sizeof(regs)) == 0)
				continue;
			if (count == ARRAY_SIZE(words)) {
				send(cpu, now, words, count);
				count = 0;
			}
			memcpy(words + count, leaf, sizeof(leaf));
			count += WORDS_IN_A_LEAF;
		}
	}
	send(cpu, now, words, count);
}

/* The first of each core type in each L3 domain and node, and CPU 0's neighbour and siblings. */
static bool adds_something(unsigned cpu, const struct cpuset *described)
{
	const struct topology *own = &cpu_by_number(cpu)->topology;

	if (cpuset_count(&online_cpus) <= SMALL_MACHINE || cpu == 1 ||
	    own->core == cpu_by_number(0)->topology.core)
		return true;
	for_each_cpu(other, described) {
		const struct topology *seen = &cpu_by_number(other)->topology;

		if (seen->core_type == own->core_type && seen->l3 == own->l3 &&
		    seen->node == own->node)
			return false;
	}
	return true;
}

void cpuid_report(void)
{
	struct description *pair = memory_borrow(2 * sizeof(*pair));
	struct cpuset described = {0};
	struct fault ignored;

	for_each_cpu(cpu, &online_cpus) {
		if (!pair || cpuset_count(&described) == MOST_CPUS ||
		    !adds_something(cpu, &described) ||
		    !cpu_call(cpu, describe_this_cpu, &pair[0], &ignored))
			continue;
		send_changes(cpu, &pair[0], &pair[1]);
		pair[1] = pair[0];
		cpuset_add(&described, cpu);
	}
	memory_return(pair, 2 * sizeof(*pair));
}
