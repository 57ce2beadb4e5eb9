/* From the buffer to the rings. All of this runs in the handler, with the counters paused. */
#include "pmu/pebs/private.h"

/* Where a format has the two fields of a plain sample, in qwords. */
struct plain_layout {
	size_t size, ip, tsc;
	bool has_header; /* that must be the same in each record, for the size to be */
};

#define UNROLLED 4

ALWAYS_INLINE bool have_header(const uint64_t *at, struct plain_layout layout, uint64_t header)
{
	if (!layout.has_header)
		return true;
#pragma GCC unroll 4
	for (size_t i = 0; i < UNROLLED; i++)
		if (unlikely(at[i * layout.size] != header))
			return false;
	return true;
}

/* Copies as far as the ring's end, four records at a time. Returns how many. */
ALWAYS_INLINE size_t copy_plain(struct ring *ring, const uint64_t *at, size_t qwords,
                                struct plain_layout layout)
{
	const uint64_t first = ring->head & ring->index_mask;
	const uint64_t room = min_u64(ring->limit - ring->head, ring->index_mask + 1 - first);
	uint64_t *const start = (uint64_t *)ring->slots + 2 * first;
	uint64_t *const end =
	        start + 2 * (min_u64(qwords / layout.size, room) / UNROLLED * UNROLLED);
	const uint64_t header = at[0];
	uint64_t *slot = start;

	for (; slot != end && have_header(at, layout, header); slot += 2 * UNROLLED) {
#pragma GCC unroll 4
		for (size_t i = 0; i < UNROLLED; i++, at += layout.size) {
			slot[2 * i] = at[layout.tsc];
			slot[2 * i + 1] = at[layout.ip];
		}
	}
	ring->head += (slot - start) / 2;
	return (slot - start) / 2;
}

/*
 * The short path, for an event that records alone and whose samples are a time and an address.
 * The first record has `size` qwords. Returns how many records like it were taken.
 */
NMI_CODE __attribute__((noinline)) static size_t
take_plain_run(unsigned format, struct ring *ring, const uint64_t *at, size_t left, size_t size)
{
	const struct plain_layout fixed = {FIXED_TSC + 1, FIXED_EVENTING_IP, FIXED_TSC, false};
	const struct plain_layout adaptive = {ADAPTIVE_BASIC_QWORDS, ADAPTIVE_IP, ADAPTIVE_TSC,
	                                      false};
	const struct plain_layout arch = {ARCH_HEADER_QWORDS + ARCH_BASIC_QWORDS,
	                                  ARCH_HEADER_QWORDS + ARCH_IP,
	                                  ARCH_HEADER_QWORDS + ARCH_TSC, true};

	if (format == PEBS_FORMAT_TSC)
		return copy_plain(ring, at, left, fixed);
	if (format == PEBS_FORMAT_ARCHITECTURAL)
		return size == arch.size && (at[0] & ARCH_BASIC) ? copy_plain(ring, at, left, arch)
		                                                 : 0;
	return format >= PEBS_FORMAT_ADAPTIVE && size == adaptive.size
	               ? copy_plain(ring, at, left, adaptive)
	               : 0;
}

ALWAYS_INLINE void take_one(struct recording *recording, const struct pebs_record *record,
                            uint64_t now)
{
	struct counter *counter = recording->counter;
	struct sample *sample = ring_claim(&counter->event.ring);

	if (!sample)
		return;
	sample->tsc = record->tsc ?: now;
	sample->ip = record->ip;
	if (counter->capture)
		counter->capture(sample->words);
	if (!recording->request.memory)
		return;

	uint64_t *words = sample->words + counter->event.sample_words - MEMORY_WORDS;

	words[WORD_ADDRESS] = record->address;
	words[WORD_SOURCE] = record->source;
	words[WORD_LATENCY] = record->latency;
}

ALWAYS_INLINE bool is_one_bit(uint64_t mask)
{
	return !(mask & (mask - 1));
}

/* Before format 3 a record also names counters that were only armed, so two names prove nothing. */
ALWAYS_INLINE void share_out(struct pebs_unit *unit, const struct pebs_record *record, uint64_t now)
{
	const uint64_t owners =
	        is_one_bit(unit->running) ? unit->running : record->counters & unit->running;
	const bool certain = unit->caps.format >= PEBS_FORMAT_TSC || is_one_bit(owners);

	for_each_bit(number, owners) {
		struct recording *recording = unit->recordings[number];

		recording->records++;
		if (certain)
			take_one(recording, record, now);
		else
			recording->counter->event.discarded++;
	}
}

/* Returns whether every byte was part of a whole record. */
ALWAYS_INLINE bool take_records(struct pebs_unit *unit, size_t qwords, uint64_t now)
{
	struct recording *first = unit->recordings[__builtin_ctzll(unit->running)];
	struct event *event = &first->counter->event;
	const bool plain = is_one_bit(unit->running) && !event->sample_words;

	for (const uint64_t *at = unit->buffer, *end = at + qwords; at < end;) {
		const struct pebs_record record = pebs_record_at(unit->caps.format, at, end - at);
		size_t taken = 0;

		if (!record.qwords)
			return false;
		if (plain && (size_t)(end - at) >= UNROLLED * record.qwords)
			taken = take_plain_run(unit->caps.format, &event->ring, at, end - at,
			                       record.qwords);
		first->records += taken;
		if (!taken && !record.is_padding)
			share_out(unit, &record, now);
		at += record.qwords * max_u64(taken, 1);
	}
	return true;
}

/* Each record stands for a whole period, and the counter itself for the rest. */
ALWAYS_INLINE void book(struct recording *recording)
{
	struct counter *counter = recording->counter;
	struct period *period = &counter->event.period;
	const unsigned sign_bit = 63 - __builtin_clzll(counter->value_mask);
	const uint64_t value = rdpmc(counter->rdpmc_index) & counter->value_mask;
	const int64_t events = (int64_t)(recording->records * period->length +
	                                 sign_extend(value - counter->booked, sign_bit));

	period->total += events > 0 ? (uint64_t)events : 0;
	period->spare = -(int64_t)(sign_extend(value, sign_bit) + period->limits.min);
	counter->booked = value;
	recording->records = 0;
}

NMI_CODE void pebs_drain(struct pebs_unit *unit, uint64_t now)
{
	const size_t written = pebs_bytes_written(unit);
	bool whole = true;

	if (!unit->running)
		return;
	if (written) {
		whole = take_records(unit, min_u64(written, PEBS_BUFFER_SIZE) / 8, now) &&
		        written + 8 * pebs_record_qwords(unit->caps.format, unit->groups) <=
		                PEBS_BUFFER_SIZE;
		unit->drained = written;
		pebs_rewind(unit);
	}
	for_each_bit(number, unit->running) {
		struct event *event = &unit->recordings[number]->counter->event;

		book(unit->recordings[number]);
		/* A buffer that filled up, or made no sense, has lost one record or more. */
		if (unlikely(!whole)) {
			event->ring.dropped++;
			event->lower_bound = true;
		}
	}
}
