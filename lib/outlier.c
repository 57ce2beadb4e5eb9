#include "lib/outlier.h"

const char *const cause_names[CAUSES] = {
        [CAUSE_SMI] = "smi",   [CAUSE_NMI] = "nmi",     [CAUSE_THROTTLE] = "throttle",
        [CAUSE_IDLE] = "idle", [CAUSE_STEAL] = "steal", [CAUSE_UNKNOWN] = "unknown",
};

/* What goes on all the time, as deep sleep and a power limit do, must cover half of the value. */
enum cause outlier_cause(uint64_t ticks, const struct evidence *evidence)
{
	const uint64_t half = (ticks + 1) / 2;

	if (evidence->steal >= half)
		return CAUSE_STEAL;
	if (evidence->smis)
		return CAUSE_SMI;
	if (evidence->deep_idle && evidence->stopped >= half)
		return CAUSE_IDLE;
	if (evidence->nmis)
		return CAUSE_NMI;
	if (evidence->throttles || (evidence->throttled && evidence->stopped >= half))
		return CAUSE_THROTTLE;
	return CAUSE_UNKNOWN;
}

void outlier_keep(struct outlier_store *store, const struct outlier *outlier)
{
	struct outlier *least = store->items;

	if (store->count < store->room) {
		store->items[store->count++] = *outlier;
		return;
	}
	for (size_t i = 1; i < store->count; i++)
		if (store->items[i].ticks < least->ticks)
			least = &store->items[i];
	if (outlier->ticks > least->ticks)
		*least = *outlier;
}

void outlier_sweep(struct outlier_store *store)
{
	size_t left = 0;

	for (size_t i = 0; i < store->count; i++)
		if (store->items[i].ticks)
			store->items[left++] = store->items[i];
	store->count = left;
}
