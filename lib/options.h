/* The kernel's command line. The host program checks options with the same code. */
#pragma once

#include "lib/console_spec.h"
#include "lib/cpuset.h"
#include "lib/tuning.h"

#define OPTIONS_MAX_LENGTH 1000
/* Apart from that, since the codes of vendors' names are long. QEMU's direct boot holds 4,096. */
#define OPTIONS_MAX_EVENTS_LENGTH 3000
#define OPTIONS_MAX_LINE (OPTIONS_MAX_LENGTH + OPTIONS_MAX_EVENTS_LENGTH)
#define OPTIONS_MAX_SAMPLES 1000000

enum cpu_choice {
	CPUS_PER_TYPE,
	CPUS_ALL,
	CPUS_LIST
};
enum end_action {
	END_POWEROFF,
	END_REBOOT,
	END_HALT
};
enum pair_choice {
	PAIRS_FEW,
	PAIRS_ALL
};
enum apic_choice {
	APIC_AUTO,
	APIC_XAPIC,
	APIC_X2APIC
};
enum target_state {
	TARGET_SPIN,
	TARGET_HLT,
	TARGET_MWAIT,
	TARGET_STATES
};
enum load_choice {
	LOAD_NONE,
	LOAD_CPU,
	LOAD_MEMORY,
	LOAD_IPI,
	LOAD_ALL
};
enum switch_choice {
	SWITCH_OFF,
	SWITCH_ON,
	SWITCH_AS_FOUND
};
enum workload_choice {
	WORKLOAD_MIXED,
	WORKLOAD_SPIN,
	WORKLOAD_BRANCHES,
	WORKLOAD_CHASE,
	WORKLOAD_STREAM,
	WORKLOAD_OTHER /* only a benchmark of the user's can have that name */
};

/* Bits of options.branches. */
enum branch_word {
	BRANCHES_ANY,
	BRANCHES_ANY_CALL,
	BRANCHES_ANY_RET,
	BRANCHES_IND_CALL,
	BRANCHES_IND_JMP,
	BRANCHES_CALL,
	BRANCHES_COND,
	BRANCHES_STACK,
	BRANCHES_USER,
	BRANCHES_KERNEL,
	BRANCHES_NO_FLAGS,
	BRANCHES_NO_CYCLES,
};

/* The spellings of the values, NULL-terminated. */
extern const char *const target_state_names[];
extern const char *const load_names[];
extern const char *const workload_names[];

/* Strings point into the struct itself, so do not copy it. */
struct options {
	const char *tests;         /* NULL if not given */
	const char *events;        /* NULL if not given */
	const char *workload_name; /* NULL if not given */
	uint64_t samples;          /* 0: each measurement's default */
	uint64_t period;           /* 0: count, do not sample */
	uint64_t duration_ns;      /* 0 if not given */
	uint64_t threshold_ns, interval_ns;
	uint64_t pace; /* bytes a second; 0: as fast as the UART takes them */
	uint64_t mwait_hint;
	uint64_t scratch, heap; /* in bytes; a heap of 0 is a share of the memory */
	uint64_t warm_up;
	uint64_t limit_ns;         /* of one call of the user's code */
	unsigned in_ring_3, cold;  /* each 0 or 1 */
	unsigned cpus;             /* enum cpu_choice */
	unsigned end;              /* enum end_action */
	unsigned pairs;            /* enum pair_choice */
	unsigned apic;             /* enum apic_choice */
	unsigned workload;         /* enum workload_choice */
	unsigned save;             /* 1 for save=efi */
	unsigned smp;              /* 0 leaves the other CPUs as firmware left them */
	unsigned raw;              /* 0 or 1 */
	unsigned targets;          /* a bit for each enum target_state */
	unsigned branches;         /* a bit for each enum branch_word */
	unsigned load;             /* enum load_choice */
	unsigned idle;             /* enum target_state */
	unsigned tunings[TUNINGS]; /* enum switch_choice */
	struct msr_changes msr_changes;
	struct cpuset cpu_list;
	struct console_spec console;
	uint64_t given, overridden; /* a bit for each option, by its index in options_help() */
	char foreign[OPTIONS_MAX_LENGTH +
	             2]; /* the words that are no options, each after a blank */
	const char
	        *unfamiliar; /* the first of them that does not look like Linux's either, or NULL */
	char words[OPTIONS_MAX_LINE + 1];
};

/*
 * Refuses the first bad option, but applies every good one, so that the complaint can still go
 * to the right console. A word that is nothing like an option is set aside as foreign.
 */
bool options_parse(struct options *options, const char *line, struct error *error);

/* Whether the command line gave the option of that name. */
bool options_has(const struct options *options, const char *name);

struct option_help {
	const char *name, *values, *about;
};

/* The options one by one, for --help. NULL after the last. */
const struct option_help *options_help(size_t index);

/* The globs of the tests that read that option; NULL if it is not for tests in particular. */
const char *options_read_by(size_t index);
