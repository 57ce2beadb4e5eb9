/* A ring of samples between one CPU's handler and the code that it interrupts. */
#pragma once

#include "arch/x86/cpu/instructions.h"

struct sample {
	uint64_t tsc;     /* at the entry stub */
	uint64_t ip;      /* the interrupted RIP */
	uint64_t words[]; /* the driver's, raw; one that the sample did not fill holds a leftover */
};

struct ring {
	uint64_t head, limit; /* it is full when they meet */
	uint64_t index_mask, slot_size;
	char *slots;
	uint64_t dropped; /* samples that found it full */
};

ALWAYS_INLINE struct sample *ring_slot(const struct ring *ring, uint64_t index)
{
	struct sample *slot = (void *)(ring->slots + (index & ring->index_mask) * ring->slot_size);

	if (!slot)
		__builtin_unreachable();
	return slot;
}

/*
 * The slot to fill, or NULL. The reader cannot run before the handler ends, so nothing
 * commits it.
 */
ALWAYS_INLINE struct sample *ring_claim(struct ring *ring)
{
	if (unlikely(ring->head == ring->limit)) {
		ring->dropped++;
		return NULL;
	}
	return ring_slot(ring, ring->head++);
}

/* Samples that wait to be read. */
static inline uint64_t ring_count(const struct ring *ring)
{
	return ring->slots ? ONCE(ring->head) - (ring->limit - ring->index_mask - 1) : 0;
}

/* The oldest sample, or NULL. It stays valid until ring_release(). */
static inline const struct sample *ring_peek(const struct ring *ring)
{
	const bool empty = !ring_count(ring);

	compiler_barrier();
	return empty ? NULL : ring_slot(ring, ring->limit);
}

/* For a long sample, newlib's memcpy takes several times the instructions, and ends with a fence.
 */
static inline void ring_copy_sample(const struct ring *ring, void *to, const struct sample *sample)
{
	size_t words = ring->slot_size / sizeof(uint64_t);

	asm volatile("rep movsq" : "+D"(to), "+S"(sample), "+c"(words) : : "memory");
}

static inline void ring_release(struct ring *ring)
{
	compiler_barrier();
	ONCE(ring->limit)++;
}

/* The oldest sample, or NULL once `limit` has come to `end`. */
static inline const struct sample *ring_peek_until(const struct ring *ring, uint64_t end)
{
	compiler_barrier();
	return ring->limit == end ? NULL : ring_slot(ring, ring->limit);
}

/*
 * Reads and releases the samples that were there when it began. A `break` leaves the present
 * sample and the later ones in the ring.
 */
#define for_each_sample(name, ring)                                                                \
	for (uint64_t name##_end = (ring)->limit + ring_count(ring), name##_once = 1; name##_once; \
	     name##_once = 0)                                                                      \
		for (const struct sample *(name) = ring_peek_until(ring, name##_end); (name);      \
		     ring_release(ring), (name) = ring_peek_until(ring, name##_end))
