/*
 * The simulator's framework. Each piece of hardware is a unit: one file in sim/units/ that
 * declares itself with UNIT(), answers its own registers and watches what the guest does.
 * Everything runs on one thread.
 *
 * The model is stricter than silicon. Answer MSR_FAULT to a reserved bit, call violation() for
 * undefined programming, and leave junk in registers that a sample does not fill. A PMU MSR that
 * no unit claims raises #GP.
 */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "sim/machine/cpuid.h"
#include "sim/machine/disturbance.h"

#define MAX_CPUS 1024
#define MAX_UNITS 32

/* What the guest does */

enum branch_type {
	NOT_A_BRANCH,
	BRANCH_CONDITIONAL,
	BRANCH_RELATIVE_JUMP,
	BRANCH_INDIRECT_JUMP,
	BRANCH_RELATIVE_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_FAR, /* far jumps, calls and returns, SYSCALL, SYSRET and the like */
	BRANCH_IRET,
	BRANCH_INTERRUPT, /* interrupts and exceptions: never an instruction's type */
};

struct branch {
	enum branch_type type;
	uint64_t from, to;
	uint64_t previous; /* the instruction before it, for fusion; 0 if that was not watched */
	unsigned length;   /* of the instruction at `from`; 0 for an interrupt */
	unsigned from_cpl, to_cpl;
	bool taken, mispredicted;
};

enum access_kind {
	ACCESS_LOAD,
	ACCESS_STORE,
	ACCESS_PREFETCH,
	ACCESS_FETCH,
	ACCESS_WRITE_BACK, /* a dirty line leaves the L3: only `physical` and `home` are set */
};

enum data_source {
	SOURCE_L1,
	SOURCE_L2,
	SOURCE_L3,
	SOURCE_PEER, /* modified in another L3 domain */
	SOURCE_DRAM,
	SOURCE_IO,
};

enum tlb_outcome {
	TLB_L1_HIT,
	TLB_L2_HIT,
	TLB_WALK
};

struct access {
	enum access_kind kind;
	uint64_t linear, physical;
	unsigned size;       /* in bytes */
	unsigned page_shift; /* 12, 21 or 30 */
	enum tlb_outcome tlb;
	enum data_source source;
	unsigned home;    /* the socket whose DRAM holds the line: compare with cpu->socket */
	bool remote;      /* the data came from another socket */
	unsigned latency; /* in cycles. It is reported, but the CPU does not wait for it */
};

struct instruction {
	uint64_t address;
	bool locked, streaming; /* the second is MOVNTI */
	struct branch branch;   /* `to` is always the next instruction */
	bool loads, stores;
	struct access access; /* its first, if it loads or stores; a prefetch counts as a load */
};

/* As they stand between two instructions */
struct registers {
	uint64_t tsc, flags;
	uint64_t general[16]; /* RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, R8 to R15 */
	uint64_t xmm[16][2];
};

/* The operands of XSAVES or XRSTORS */
struct xsaves {
	uint64_t area, requested, xcr0;
	bool restore;
};

/* What a core counter can count. Those up to EVENT_IN_CYCLES follow the clock, the rest
 * count_event(). */
enum event {
	EVENT_NEVER,
	EVENT_CYCLES,
	EVENT_INSTRUCTIONS,
	EVENT_REFERENCE_CYCLES,
	EVENT_SLOTS,
	EVENT_HEAVY_SLOTS, /* of those that retire */
	EVENT_WRONG_PATH_SLOTS,
	EVENT_RECOVERY_SLOTS,
	EVENT_FETCH_LATENCY_SLOTS,
	EVENT_FETCH_BANDWIDTH_SLOTS,
	EVENT_MEMORY_SLOTS,
	EVENT_CORE_SLOTS,
	EVENT_IN_CYCLES, /* no event: the slots beside it are counted in whole cycles */
	EVENT_BRANCHES,
	EVENT_TAKEN_BRANCHES,
	EVENT_BRANCH_MISSES,
	EVENT_CONDITIONAL_BRANCHES,
	EVENT_RETURNS,
	EVENT_FAR_BRANCHES,
	EVENT_FETCHES,
	EVENT_L1I_MISSES,
	EVENT_ITLB_L2_HITS,
	EVENT_ITLB_WALKS,
	/* Loads and stores each have a run of seven, in the same order. */
	EVENT_LOADS,
	EVENT_LOAD_L1_MISSES,
	EVENT_LOAD_L2_MISSES,
	EVENT_LOAD_L3_MISSES,
	EVENT_LOAD_REMOTE,
	EVENT_LOAD_TLB_MISSES,
	EVENT_LOAD_WALKS,
	EVENT_STORES,
	EVENT_STORE_L1_MISSES,
	EVENT_STORE_L2_MISSES,
	EVENT_STORE_L3_MISSES,
	EVENT_STORE_REMOTE,
	EVENT_STORE_TLB_MISSES,
	EVENT_STORE_WALKS,
	EVENT_TAGGED_LOADS, /* that PEBS timed, and found slower than its threshold */
	EVENT_PREFETCHES,
	EVENT_INTERRUPTS,
	EVENT_SMIS,
	EVENT_IBS_TAGGED,
	EVENT_IBS_RETIRED,
	EVENT_LBR_INSERTS,
};

/* The machine */

enum watch {
	WATCH_RETIRED,  /* slow: the CPU leaves its fast path at every instruction */
	WATCH_BRANCHES, /* likewise */
	WATCH_ACCESSES,
	WATCH_EVENTS,
	WATCH_KINDS,
};

struct cpu {
	unsigned index;
	const struct cpuid *cpuid;
	struct identity id;
	unsigned socket; /* the package, numbered from 0; also its SRAT node */
	unsigned cpl;
	/* MSR 0x1D9. Its unit checks writes; branch-record units read it and clear bits in it. */
	uint64_t debugctl;
	/*
	 * Global status bit 58. A branch-record unit sets it; the guest's acknowledgement
	 * clears it.
	 */
	bool branches_frozen;
	uint64_t xss; /* MSR 0xDA0, on which CPUID leaf 0xD depends */
	/* The rest is the framework's. */
	uint32_t units, watchers[WATCH_KINDS]; /* a bit for each unit */
	void *states[MAX_UNITS];
	bool interrupted; /* an interrupt was just delivered, and comes before the next instruction
	                   */
	struct clock *clock;
	struct pipeline *pipeline;
	struct memory *memory;
	struct apic *apic;
	uint64_t random;
};

#define DEFAULT_DELAY 60

struct options {
	const char *name, *disturb; /* the machine and the disturbances, for the signature */
	const struct fault *fault;
	uint64_t seed;
	bool noisy, x2apic_locked, stats;
	unsigned delay;      /* cycles from raising an interrupt to its delivery */
	uint64_t node_bytes; /* RAM in each socket */
	struct disturbance disturbances[DISTURB_KINDS];
};

struct machine {
	struct options options;
	struct cpu cpus[MAX_CPUS];
	unsigned cpu_count, sockets;
	const struct emulator *emulator;
	unsigned violations;
	bool caches_warm;
};

extern struct machine machine;

#define for_each_cpu(each)                                                                  \
	for (struct cpu * (each) = machine.cpus; (each) < machine.cpus + machine.cpu_count; \
	     (each)++)

static inline struct leaf cpu_leaf(const struct cpu *cpu, uint32_t number, uint32_t subleaf)
{
	return cpuid_get(cpu->cpuid, number, subleaf);
}

static inline bool is_guest(const struct cpu *cpu)
{
	return cpu->id.guest;
}

/* A guest sees KVM's leaves, behind the simulator's own, only when time is to be stolen. */
static inline bool offers_steal_time(const struct cpu *cpu)
{
	return is_guest(cpu) && machine.options.disturbances[DISTURB_STEAL].period;
}

/* Units */

enum msr_result {
	MSR_UNCLAIMED,
	MSR_DONE,
	MSR_FAULT
};

/* Which CPUs share a unit's state. */
enum scope {
	SCOPE_THREAD,
	SCOPE_CORE,
	SCOPE_L3_DOMAIN,
	SCOPE_NODE,
	SCOPE_PACKAGE,
	SCOPE_MACHINE
};

/* Every member but the name is optional. */
struct unit {
	const char *name;
	bool (*present)(const struct cpu *cpu);
	enum scope scope;
	size_t state_size; /* zeroed at first */
	/* Once for each state, with the first CPU that shares it. All states exist by then. */
	void (*reset)(struct cpu *cpu, void *state);

	enum msr_result (*read_msr)(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value);
	enum msr_result (*write_msr)(struct cpu *cpu, void *state, uint32_t msr, uint64_t value);
	enum msr_result (*read_pmc)(struct cpu *cpu, void *state, uint32_t index, uint64_t *value);
	/* Returns false for #GP. */
	bool (*xsaves)(struct cpu *cpu, void *state, const struct xsaves *operands);
	/*
	 * An aligned dword of PCI configuration space, at PCI_ADDRESS(). Each state is asked in
	 * turn, with its first CPU, until one returns true.
	 */
	bool (*read_pci)(struct cpu *cpu, void *state, uint32_t address, uint32_t *value);
	bool (*write_pci)(struct cpu *cpu, void *state, uint32_t address, uint32_t value);

	/* These four are called only while the unit watches them on that CPU. */
	void (*retired)(struct cpu *cpu, void *state, const struct instruction *instruction);
	/*
	 * Taken branches only; before the counters see the branch, so before it can overflow
	 * one.
	 */
	void (*branch)(struct cpu *cpu, void *state, const struct branch *branch);
	void (*access)(struct cpu *cpu, void *state, const struct access *access);
	void (*event)(struct cpu *cpu, void *state, enum event event);

	/* The CPL is about to change; cpu->cpl is still the old one. */
	void (*leaving_ring)(struct cpu *cpu, void *state);
	/* The guest has written cpu->debugctl. */
	void (*debugctl)(struct cpu *cpu, void *state);
	void (*halted)(struct cpu *cpu, void *state);
	/* The guest has cleared the mask bit of LVTPC. */
	void (*unmasked)(struct cpu *cpu, void *state);
	/* An interrupt or exception is being taken, or VECTOR_SMI or VECTOR_INIT. */
	void (*interrupt)(struct cpu *cpu, void *state, unsigned vector);
	/*
	 * A core counter (32 + j for fixed counter j) has overflowed with its interrupt enabled:
	 * the moment to freeze. Return true to hold the interrupt until you call raise_pmi().
	 */
	bool (*pmi)(struct cpu *cpu, void *state, unsigned counter);

	unsigned index; /* the framework's */
};

enum {
	VECTOR_DEBUG = 1,
	VECTOR_NMI = 2,
	VECTOR_SMI = 256,
	VECTOR_INIT
};

#define PCI_ADDRESS(bus, device, function, offset) \
	((bus) << 20 | (device) << 15 | (function) << 12 | (offset))

void unit_register(struct unit *unit);

/* Write `static struct unit symbol;` above the code that needs its address. */
#define UNIT(symbol, ...)                                                \
	static struct unit symbol = {__VA_ARGS__};                       \
	__attribute__((constructor)) static void register_##symbol(void) \
	{                                                                \
		unit_register(&(symbol));                                \
	}                                                                \
	struct unit

/* NULL on a CPU that lacks the unit. */
static inline void *unit_state(const struct cpu *cpu, const struct unit *unit)
{
	return cpu->states[unit->index];
}

/* Starts or stops one kind of callback, on one CPU. The caches are cold until the first start. */
void watch(struct cpu *cpu, const struct unit *unit, enum watch kind, bool on);

/* Time. A CPU's clocks stop while it is halted. */

uint64_t cpu_instructions(const struct cpu *cpu);
/* One for each instruction but the 16-bit IMUL, which takes three; and any stalls. */
uint64_t cpu_cycles(const struct cpu *cpu);
/* TSC ticks spent running. */
uint64_t cpu_reference_cycles(const struct cpu *cpu);
/* A clock for things outside the cores: all CPUs' instructions. It stops only if all are halted. */
uint64_t machine_clock(void);

struct timer {
	void (*fire)(struct cpu *cpu, void *state);
	void *state;
	uint64_t due;
	struct timer *next;
};

/* Fires between two instructions, once the CPU has run `cycles` more. Setting it again moves it. */
void timer_set(struct cpu *cpu, struct timer *timer, uint64_t cycles);
void timer_cancel(struct cpu *cpu, struct timer *timer);

/* Services */

void count_event(struct cpu *cpu, enum event event);
/* No handler runs, but every CPU counts an SMI, as when firmware gathers them all. */
void machine_count_smi(void);
/* Raises the core counters' interrupt through LVTPC. It arrives after the delivery delay. */
void raise_pmi(struct cpu *cpu);
/* PERF_CAPABILITIES bits 5:0, by model: 0x3F with architectural LBR. */
unsigned intel_lbr_format(const struct cpu *cpu);

/* Repeatable from the seed; each CPU has its own sequence. */
uint64_t random_bits(struct cpu *cpu);
uint64_t random_below(struct cpu *cpu, uint64_t limit);

/* Reports undefined programming, which fails the run. `rule` is a name such as "ibs-op-minimum". */
void violation(const struct cpu *cpu, const char *rule, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

/* Planted hardware bugs, each declared beside the code that it spoils. */

struct fault {
	const char *name, *about;
	const char *profile;                    /* used when no machine is named */
	bool (*applies)(const struct cpu *cpu); /* reads only cpu->cpuid and cpu->id */
};

void fault_register(const struct fault *fault);

#define FAULT(symbol, ...)                                               \
	static const struct fault symbol = {__VA_ARGS__};                \
	__attribute__((constructor)) static void register_##symbol(void) \
	{                                                                \
		fault_register(&(symbol));                               \
	}                                                                \
	struct fault

static inline bool planted(const struct fault *fault)
{
	return machine.options.fault == fault;
}

#endif
