/* Two levels of TLB in front of the guest's own four-level page tables. */
#ifndef SIM_CORE_TLB_H
#define SIM_CORE_TLB_H

#include "sim/core/cache.h"
#include "sim/sim.h"

struct tlb {
	struct cache *data, *code, *shared;
};

void tlb_reset(struct tlb *tlb);
/* Fills in the physical address, page size and outcome. Returns false if nothing is mapped. */
bool tlb_translate(struct tlb *tlb, struct access *access);
/* The first level's entry for a data access that has just been translated. */
const struct cache_entry *tlb_entry_of(struct tlb *tlb, const struct access *access);
void tlb_flush_page(struct tlb *tlb, uint64_t linear);
void tlb_flush(struct tlb *tlb);

#endif
