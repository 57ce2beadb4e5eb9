/*
 * A CPU's passage from one instruction to the next. An instruction that some unit watches is
 * followed from its start, and retires when the address of the next one is known.
 */
#include "sim/core/core.h"

#define SLOW_STALL_CYCLES 2

struct pipeline {
	bool following; /* `current` has started, and `tag` describes it */
	struct instruction current;
	uint32_t tag;
	uint64_t previous;

	bool entering; /* `entry` waits for the address of its handler */
	struct branch entry;
	struct predictor predictor;
};

void pipeline_reset(struct cpu *cpu)
{
	cpu->pipeline = g_new0(struct pipeline, 1);
}

/* What has started must be seen to its end. */
static void reschedule(struct cpu *cpu)
{
	clock_step(cpu, cpu->pipeline->following || cpu->pipeline->entering);
}

static bool is_seen(const struct cpu *cpu)
{
	return cpu->pipeline->following || cpu->watchers[WATCH_ACCESSES] ||
	       cpu->watchers[WATCH_EVENTS];
}

G_GNUC_NO_INLINE static void perform(struct cpu *cpu, enum access_kind kind, uint64_t linear,
                                     unsigned size)
{
	struct access access = {.kind = kind, .linear = linear, .size = size};
	struct instruction *current = &cpu->pipeline->current;

	if (!memory_perform(cpu, &access))
		return;
	if (access.source == SOURCE_L1 && !is_seen(cpu))
		memory_remember(cpu, &access);
	if (cpu->pipeline->following) {
		if (!current->loads && !current->stores)
			current->access = access;
		*(kind == ACCESS_STORE ? &current->stores : &current->loads) = true;
	}
	memory_report(cpu, &access);
}

void cpu_access(struct cpu *cpu, enum access_kind kind, uint64_t linear, unsigned size)
{
	if (is_seen(cpu) || !memory_changes_nothing(cpu, kind, linear))
		perform(cpu, kind, linear, size);
}

static void count_branch(struct cpu *cpu, const struct branch *branch)
{
	count_event(cpu, EVENT_BRANCHES);
	if (branch->taken)
		count_event(cpu, EVENT_TAKEN_BRANCHES);
	if (branch->mispredicted)
		count_event(cpu, EVENT_BRANCH_MISSES);
	if (branch->type == BRANCH_CONDITIONAL)
		count_event(cpu, EVENT_CONDITIONAL_BRANCHES);
	else if (branch->type == BRANCH_RETURN)
		count_event(cpu, EVENT_RETURNS);
	else if (branch->type >= BRANCH_FAR)
		count_event(cpu, EVENT_FAR_BRANCHES);
}

static void resolve_branch(struct cpu *cpu, struct branch *branch)
{
	branch->taken =
	        branch->type != BRANCH_CONDITIONAL || branch->to != branch->from + branch->length;
	branch->mispredicted = predictor_misses(&cpu->pipeline->predictor, branch);
	if (branch->taken)
		NOTIFY(cpu, cpu->watchers[WATCH_BRANCHES], branch, branch);
	count_branch(cpu, branch);
	if (branch->type == BRANCH_IRET)
		stats_iret(cpu);
}

static void retire(struct cpu *cpu, uint64_t next_address, unsigned next_cpl)
{
	struct pipeline *pipeline = cpu->pipeline;
	struct instruction *current = &pipeline->current;

	pipeline->following = false;
	current->branch.to = next_address;
	current->branch.to_cpl = next_cpl;
	if (current->branch.type != NOT_A_BRANCH)
		resolve_branch(cpu, &current->branch);
	if (pipeline->tag & TAG_SLOW)
		cpu_stall(cpu, SLOW_STALL_CYCLES, 0);
	if (pipeline->tag & TAG_FLUSHES_TLB)
		memory_flush_tlb(cpu);
	if (pipeline->tag & TAG_FLUSHES_CACHES)
		memory_flush_caches(cpu);
	NOTIFY(cpu, cpu->watchers[WATCH_RETIRED], retired, current);
	pipeline->previous = is_watched(cpu) ? current->address : 0;
}

/* Control has reached an address: finishes whatever led there. */
static void arrive(struct cpu *cpu, uint64_t address, unsigned cpl)
{
	struct pipeline *pipeline = cpu->pipeline;

	if (pipeline->following)
		retire(cpu, address, cpl);
	else
		pipeline->previous = 0;
	if (pipeline->entering) {
		pipeline->entering = false;
		pipeline->entry.to = address;
		pipeline->entry.to_cpl = cpl;
		NOTIFY(cpu, cpu->watchers[WATCH_BRANCHES], branch, &pipeline->entry);
	}
	if (cpl != cpu->cpl) {
		NOTIFY(cpu, cpu->units, leaving_ring);
		cpu->cpl = cpl;
	}
}

static void follow(struct cpu *cpu, uint64_t address, uint32_t tag)
{
	struct pipeline *pipeline = cpu->pipeline;
	struct instruction *current = &pipeline->current;

	pipeline->following = true;
	pipeline->tag = tag;
	current->address = address;
	current->locked = tag & TAG_LOCKED;
	current->streaming = tag & TAG_STREAMING;
	current->loads = current->stores = false;
	current->branch = (struct branch){
	        .type = field_get(tag, TAG_BRANCH),
	        .from = address,
	        .previous = pipeline->previous,
	        .length = field_get(tag, TAG_LENGTH),
	        .from_cpl = cpu->cpl,
	};
}

bool cpu_boundary(struct cpu *cpu, uint64_t address, uint32_t tag)
{
	/* The emulator has counted this instruction already, but these come before it. */
	clock_count(cpu, -1);
	cpu->interrupted = false;
	arrive(cpu, address, field_get(tag, TAG_CPL));
	clock_run_timers(cpu);
	clock_count(cpu, 1);
	if (is_watched(cpu) || tag & TAG_ALWAYS)
		follow(cpu, address, tag);
	reschedule(cpu);
	return cpu->interrupted;
}

void cpu_abandon(struct cpu *cpu)
{
	clock_count(cpu, -1);
	cpu->pipeline->following = false;
	reschedule(cpu);
}

void cpu_interrupt(struct cpu *cpu, unsigned vector, uint64_t address, unsigned cpl)
{
	struct pipeline *pipeline = cpu->pipeline;

	if (vector == VECTOR_INIT) {
		pipeline->following = pipeline->entering = false;
		apic_init(cpu);
		memory_flush_tlb(cpu);
	}
	arrive(cpu, address, cpl);
	if (vector == VECTOR_NMI)
		stats_nmi_entered(cpu);
	NOTIFY(cpu, cpu->units, interrupt, vector);
	if (vector == VECTOR_SMI)
		count_event(cpu, EVENT_SMIS);
	else if (vector == VECTOR_NMI || (vector >= 32 && vector < VECTOR_SMI))
		count_event(cpu, EVENT_INTERRUPTS);
	pipeline->entering = vector < VECTOR_SMI;
	pipeline->entry = (struct branch){
	        .type = BRANCH_INTERRUPT, .from = address, .from_cpl = cpl, .taken = true};
	reschedule(cpu);
}

void cpu_halt(struct cpu *cpu, uint64_t next_address, unsigned cpl)
{
	arrive(cpu, next_address, cpl);
	clock_run_timers(cpu);
	apic_deliver_all(cpu);
	NOTIFY(cpu, cpu->units, halted);
	reschedule(cpu);
}
