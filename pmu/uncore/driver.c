/* Finding the uncore boxes that each CPU reaches, and making PMUs of those that answer. */
#include <stdio.h>
#include <string.h>

#include "arch/x86/cpu/msr.h"
#include "arch/x86/firmware/pci.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/smp.h"
#include "pmu/uncore/private.h"
#include "pmu/uncore/pure/amd_caps.h"
#include "pmu/uncore/pure/intel_caps.h"
#include "pmu/uncore/pure/map.h"

#define NO_ANSWER "the uncore registers fault or keep nothing, as on an emulator"

struct uncore_set *first_uncore_set;
struct uncore_missing uncore_missing;

static struct uncore_cpu *cpus;
static struct uncore_set **last_link = &first_uncore_set;

/* Every socket has as many slices, so the first such function speaks for all. */
static bool read_slice_mask(const struct slice_register *slices, uint64_t *mask)
{
	for (pci_function at = pci_next(0); at < PCI_END; at = pci_next(at + 1)) {
		if (pci_read(at, PCI_ID) == slices->pci_id) {
			*mask = (uint64_t)pci_read(at, slices->pci_offset + 4) << 32 |
			        pci_read(at, slices->pci_offset);
			return true;
		}
	}
	return false;
}

static struct uncore_caps probe_intel(void)
{
	static uint64_t pci_value;
	const struct slice_register *slices = intel_slice_register(&this_cpuid);
	uint64_t value = 0;
	bool found = false;

	if (slices && slices->msr)
		found = rdmsr_guarded(slices->msr, &value);
	else if (slices && this_cpu_number() == 0)
		found = read_slice_mask(slices, &pci_value);
	if (slices && !found && this_cpu_number() == 0)
		uncore_missing.faulting_slice_msr = slices->msr;
	value = value ?: pci_value;
	if (found && this_cpu_number() == 0)
		uncore_missing.lists_no_slice = !(value & slices->mask) && !slices->may_read_0;
	return intel_uncore_caps(&this_cpuid, value);
}

static void probe(void)
{
	cpus = cpus ?: memory_keep(cpus_listed * sizeof(*cpus));
	if (!cpus)
		return;
	cpus[this_cpu_number()] = (struct uncore_cpu){
	        .place = this_cpu()->topology,
	        .caps = boot_cpu_model.vendor == VENDOR_AMD ? amd_uncore_caps(&this_cpuid)
	                                                    : probe_intel(),
	};
}

struct trial {
	const struct uncore_box *box;
	bool kept;
	unsigned width;
};

/* Bits above the width are reserved: a write to them faults, or is dropped. */
static unsigned find_width(const struct uncore_box *box)
{
	const uint32_t msr = uncore_count_msr(box, 0);
	unsigned width = box->type->width;

	for (; box->type->least_width && width > box->type->least_width; width--)
		if (wrmsr_guarded(msr, BIT(width - 1)) && rdmsr(msr) == BIT(width - 1))
			break;
	wrmsr(msr, 0);
	return width;
}

/* Also clears what firmware or an earlier system left running. */
static void try_box(void *argument)
{
	struct trial *trial = argument;
	const uint32_t select = uncore_select_msr(trial->box, 0);
	const uint64_t harmless = trial->box->type->fixed ? trial->box->type->enable : BIT(0);

	uncore_reset_box(trial->box);
	wrmsr(select, harmless);
	trial->kept = rdmsr(select) & harmless;
	wrmsr(select, 0);
	trial->width = find_width(trial->box);
}

/* A machine has one such type at most, and all its boxes share the copy. */
static const struct uncore_type *narrowed(const struct uncore_type *type, unsigned width)
{
	static struct uncore_type copy;

	copy = *type;
	copy.width = width;
	return &copy;
}

/* Also corrects the width of the layout's box. */
static bool answers(struct uncore_layout *layout, unsigned cpu)
{
	struct trial trial = {.box = &layout->box};
	struct fault fault;

	if (cpu_call(cpu, try_box, &trial, &fault) && trial.kept) {
		if (trial.width != layout->box.type->width)
			layout->box.type = narrowed(layout->box.type, trial.width);
		return true;
	}
	uncore_missing.count++;
	if (uncore_missing.count == 1) {
		strlcpy(uncore_missing.first, layout->name, sizeof(uncore_missing.first));
		uncore_missing.first_cpu = cpu;
	}
	return false;
}

static void describe(struct uncore_pmu *pmu, const struct uncore_layout *layout)
{
	const struct uncore_type *type = layout->box.type;
	const struct topology *place = &cpus[cpuset_next(&layout->cpus, 0)].place;
	const int used = snprintf(pmu->features, sizeof(pmu->features), "%u-bit%s", type->width,
	                          type->saturates ? ",saturates" : "");

	if (type->naming == UNCORE_GROUPED)
		snprintf(pmu->features + used, sizeof(pmu->features) - used, ",node=%u,channel=%u",
		         (unsigned)place->node, layout->channel);
	pmu->box = layout->box;
	pmu->pmu = (struct pmu){
	        .kind = PMU_UNCORE,
	        .counters = layout->box.counters,
	        .features = pmu->features,
	        .formats = type->formats,
	        .ops = &uncore_ops,
	        .event_size = sizeof(struct uncore_event),
	};
	strlcpy(pmu->pmu.name, layout->name, sizeof(pmu->pmu.name));
}

static void add_set(struct uncore_pmu *pmu, struct uncore_set *set,
                    const struct uncore_layout *layout, unsigned owner)
{
	*set = (struct uncore_set){.pmu = pmu,
	                           .domain = uncore_domain(pmu->box.type, &cpus[owner].place),
	                           .owner = owner};
	cpuset_add(&pmu->pmu.cpumask, owner);
	for_each_cpu(cpu, &layout->cpus)
		if (uncore_domain(pmu->box.type, &cpus[cpu].place) == set->domain)
			cpuset_add(&pmu->pmu.cpus, cpu);
	*last_link = set;
	last_link = &set->next;
}

static void make_pmu(const struct uncore_layout *listed, void *context)
{
	struct uncore_layout layout = *listed;
	struct cpuset owners = {0};
	unsigned sets = 0;

	(void)context;
	for_each_cpu(owner, &layout.cpumask)
		if (answers(&layout, owner))
			cpuset_add(&owners, owner);
	if (!cpuset_count(&owners))
		return;

	struct uncore_pmu *pmu =
	        memory_keep(sizeof(*pmu) + cpuset_count(&owners) * sizeof(struct uncore_set));

	if (!pmu)
		return;
	describe(pmu, &layout);
	for_each_cpu(owner, &owners)
		add_set(pmu, &pmu->sets[sets++], &layout, owner);
	pmu_register(&pmu->pmu);
}

const char *uncore_why_absent(void)
{
	if (first_uncore_set)
		return NULL;
	if (uncore_missing.count)
		return NO_ANSWER;
	return cpus && cpus[0].caps.absent ? cpus[0].caps.absent
	                                   : "there was no memory to describe the uncore";
}

static void publish(void)
{
	if (cpus)
		uncore_map(cpus, cpus_listed, make_pmu, NULL);
	if (!first_uncore_set)
		pmu_explain_absence(boot_cpu_model.vendor == VENDOR_AMD ? "amd_" : "uncore_",
		                    uncore_why_absent());
}

/* Whichever CPU opened an event is quiesced, so every set that was touched has one here. */
static void quiesce(void)
{
	for_each_uncore_set(set) {
		if (!set->touched)
			continue;
		memset(set->holders, 0, sizeof(set->holders));
		if (uncore_set_has(set, this_cpu_number())) {
			set->touched = false;
			uncore_reset_box(&set->pmu->box);
		}
	}
	if (this_cpu_number() == 0)
		uncore_restore_owners();
}

PMU_DRIVER(7, uncore, .probe = probe, .publish = publish, .quiesce = quiesce);
