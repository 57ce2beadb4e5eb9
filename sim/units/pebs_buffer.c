/* Where records go: the debug store area's buffer, or architectural PEBS's physical one. */
#include "sim/units/pebs.h"

/* Offsets in the debug store area */
#define DS_PEBS 0x20
#define DS_GENERAL_RESETS 0x40
#define DS_FIXED_RESETS 0x80
#define DS_FIXED_RESETS_FROM_5 0x140

#define PAGE_BYTES 4096ULL
#define INDEX_UNIT 16

struct ds_pebs {
	uint64_t base, index, absolute_maximum, threshold;
};

FAULT(overruns, .name = "pebs-overrun", .profile = "skylake", .applies = has_pebs,
      .about = "A full buffer takes one more record, past its end");
FAULT(one_reset, .name = "pebs-wrong-reset", .profile = "skylake", .applies = has_pebs,
      .about = "General counter 3 reloads from the reset value of counter 2");
FAULT(early_interrupt, .name = "pebs-empty-pmi", .profile = "sapphirerapids", .applies = has_pebs,
      .about = "One assist in four writes no record, and signals the threshold (KVM)");

/* An assist cannot take a page fault, nor set a page's accessed and dirty bits. */
static bool copy(const struct cpu *cpu, uint64_t linear, void *data, size_t size, bool write)
{
	if (guest_page_is_dirty(linear) && guest_page_is_dirty(linear + size - 1) &&
	    guest_copy(linear, data, size, write))
		return true;
	violation(cpu, "pebs-area",
	          "the page at %#" G_GINT64_MODIFIER "x is not present, writable and dirty",
	          (uint64_t)(linear & ~(PAGE_BYTES - 1)));
	return false;
}

static bool fits(uint64_t offset, size_t size, uint64_t end)
{
	return offset <= end && (size <= end - offset || planted(&overruns));
}

static enum pebs_outcome store_in_ds(struct cpu *cpu, const struct pebs *pebs, void *data,
                                     size_t size)
{
	const uint64_t fields = pebs->ds_area + DS_PEBS;
	struct ds_pebs ds;

	if (!copy(cpu, fields, &ds, sizeof(ds), false))
		return PEBS_QUIET;
	if (pebs->model.core->signals_bad_index &&
	    (ds.index < ds.base || ds.index > ds.absolute_maximum))
		return PEBS_BAD_INDEX;
	if (!fits(ds.index, size, ds.absolute_maximum) || !copy(cpu, ds.index, data, size, true))
		return PEBS_QUIET;
	ds.index += size;
	copy(cpu, fields, &ds, sizeof(ds), true);
	return ds.index >= ds.threshold ? PEBS_AT_THRESHOLD : PEBS_QUIET;
}

static enum pebs_outcome store_physically(struct pebs *pebs, void *data, size_t size)
{
	const uint64_t offset = pebs->index & INDEX_OFFSET;
	const uint64_t threshold = field_get(pebs->index, INDEX_THRESHOLD) * INDEX_UNIT;

	if (pebs->index & INDEX_FULL ||
	    !fits(offset, size, PAGE_BYTES << (pebs->base & BASE_SIZE))) {
		pebs->index |= INDEX_FULL;
		return PEBS_QUIET;
	}
	machine.emulator->physical((pebs->base & BASE_ADDRESS) + offset, data, size, true);
	pebs->index = field_replace(pebs->index, INDEX_OFFSET, (offset + size) / INDEX_UNIT);
	return pebs->index & INDEX_ENABLE && offset + size >= threshold ? PEBS_AT_THRESHOLD
	                                                                : PEBS_QUIET;
}

enum pebs_outcome pebs_store(struct cpu *cpu, struct pebs *pebs, struct pebs_record *record)
{
	const size_t size = record->count * sizeof(record->words[0]);

	if (planted(&early_interrupt) && !random_below(cpu, 4))
		return PEBS_AT_THRESHOLD;
	return is_architectural(pebs) ? store_physically(pebs, record->words, size)
	                              : store_in_ds(cpu, pebs, record->words, size);
}

uint64_t pebs_reset_value(const struct pebs *pebs, unsigned counter)
{
	counter = planted(&one_reset) && counter == 3 ? 2 : counter;

	const uint64_t fixed = pebs->model.format >= 5 ? DS_FIXED_RESETS_FROM_5 : DS_FIXED_RESETS;
	const uint64_t offset = counter < FIRST_FIXED
	                                ? DS_GENERAL_RESETS + sizeof(uint64_t) * counter
	                                : fixed + sizeof(uint64_t) * (counter - FIRST_FIXED);
	uint64_t value = 0;

	if (is_architectural(pebs))
		return (int32_t)(pebs->cfg_c[counter] & CFG_C_RELOAD);
	guest_copy(pebs->ds_area + offset, &value, sizeof(value), false);
	return value;
}
