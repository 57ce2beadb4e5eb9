/* load=: what the CPUs that are not measured do. */
#include "arch/x86/firmware/numa.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "bench/soak/soak.h"
#include "kernel/report.h"
#include "kernel/test.h"

/* Steps are short, so that an emulator, which changes CPU at a PAUSE, holds none up for long. */
#define MULTIPLIES 48
#define LINES 48
#define LINE_SIZE 64
#define LEAST_BUFFER (64 * KIB)
#define L3_IF_UNKNOWN (8 * MIB)
#define STALLED_STEP 4 /* times as long as the step before it, besides the threshold */

static bool makes(enum load_choice load)
{
	return options.load == load || options.load == LOAD_ALL;
}

/* The loaders of an L3 cover twice its size between them, or as much as memory allows. */
static void borrow_buffer(struct member *member, unsigned loaders)
{
	const struct topology *own = &cpu_by_number(member->cpu)->topology;
	unsigned sharers = 0;

	for_each_member(other, member->soak)
		sharers += !other->findings && cpu_by_number(other->cpu)->topology.l3 == own->l3;

	const uint64_t wanted = 2 * (own->l3_bytes ?: L3_IF_UNKNOWN) / max_u64(sharers, 1);
	size_t size = align_up(min_u64(wanted, memory_total() / 2 / loaders), LEAST_BUFFER);

	while (size > LEAST_BUFFER && !(member->load_buffer = numa_borrow_near(member->cpu, size)))
		size = align_up(size / 2, LEAST_BUFFER);
	member->load_buffer = member->load_buffer ?: test_memory(size);
	member->load_size = size;
}

void soak_load_prepare(struct soak *soak)
{
	const unsigned loaders = soak->count - soak->measured;
	struct member *first = NULL, *last = NULL;

	if (options.load == LOAD_NONE)
		return;
	if (!loaders) {
		report_note("warning",
		            "load=%s makes no load, since every CPU is measured; leave "
		            "some out of cpus=",
		            load_names[options.load]);
		return;
	}
	for_each_member(member, soak) {
		if (member->findings)
			continue;
		first = first ?: member;
		member->next_loader = first;
		if (last)
			last->next_loader = member;
		last = member;
		if (makes(LOAD_MEMORY))
			borrow_buffer(member, loaders);
	}
}

/* Four chains that do not wait for each other keep the multiplier busy. */
static void multiply(uint64_t seed)
{
	uint64_t a = seed, b = seed + 2, c = seed + 4, d = seed + 6;

	for (unsigned i = 0; i < MULTIPLIES; i++)
		asm volatile("imul %4, %0; imul %4, %1; imul %4, %2; imul %4, %3"
		             : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
		             : "r"(UINT64_C(0x9e3779b97f4a7c15))
		             : "cc");
}

static void dirty_lines(struct member *member)
{
	if (member->load_at + LINES * LINE_SIZE > member->load_size)
		member->load_at = 0;

	volatile char *lines = member->load_buffer + member->load_at;

	for (size_t i = 0; i < LINES; i++)
		lines[i * LINE_SIZE]++;
	member->load_at += LINES * LINE_SIZE;
}

void soak_load_step(struct member *member)
{
	const uint64_t began = member->step_ended ?: tsc_now();

	if (makes(LOAD_CPU))
		multiply(began | 1);
	if (makes(LOAD_MEMORY))
		dirty_lines(member);
	if (makes(LOAD_IPI))
		cpu_wake(member->next_loader->cpu);
	cpu_pause();

	member->step_ended = tsc_now();

	const uint64_t step = member->step_ended - began;

	if (member->last_step && step > member->soak->threshold + STALLED_STEP * member->last_step)
		soak_note_stall(member, began, began + step);
	member->last_step = step;
}
