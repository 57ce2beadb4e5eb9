/* Loops in which one kind of event happens a known number of times a turn. All are for ring 0. */
#pragma once

#include <stdint.h>

/* Additions that each wait for the last, so a turn takes as many cycles, and 2 more instructions.
 */
#define CHAIN_ADDITIONS 14
void loop_chain(uint64_t turns);

/* Three conditional branches that are not taken, and one that is. */
void loop_untaken(uint64_t turns);

/* A branch on a random bit, which is another in every call. */
void loop_coin(uint64_t turns);

#define IRET_TURN_INSTRUCTIONS 9
void loop_iret(uint64_t turns);

/* One access to a word that is in the L1 cache and the TLB. */
void loop_load(uint64_t turns);
void loop_store(uint64_t turns);

/* One load from a line that CLFLUSH has just taken from every cache. */
void loop_flushed_load(uint64_t turns);

/* One access to a page that INVLPG has just taken from the TLBs. */
void loop_unmapped_load(uint64_t turns);
void loop_unmapped_store(uint64_t turns);
void loop_unmapped_fetch(uint64_t turns);

/* One access to the next of more pages than an L1 TLB holds, and fewer than an L2 TLB does. */
void loop_paged_load(uint64_t turns);
void loop_paged_fetch(uint64_t turns);

/* One store, one call or one PREFETCHT0 to a line that CLFLUSH has just taken. */
void loop_flushed_store(uint64_t turns);
void loop_flushed_fetch(uint64_t turns);
void loop_flushed_prefetch(uint64_t turns);

/* One interrupt by a fixed vector, which no handler claims. */
void loop_interrupt(uint64_t turns);
