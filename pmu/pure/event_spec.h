/*
 * Events in perf's spelling:
 *   cycles  L1-dcache-load-misses  r01c2  instructions:u  {cycles,branches}:k
 *   cycles/period=100000/  cpu/event=0xc0,name='my.name'/
 *   cpu_atom/instructions/  ibs_op/cnt_ctl=1/  amd_l3/event=4,umask=1/  type=6/config=800000001/
 */
#pragma once

#include "pmu/pure/event_attr.h"

#define EVENT_SPEC_MAX 64 /* events in a list */
#define EVENT_LABEL_SIZE 128
#define EVENT_MAX_TERMS 12
#define EVENT_NAME_SIZE 32

/* A term that a PMU knows. Its value is spread over the bits of `mask`, lowest first. */
struct event_format {
	const char *name; /* NULL ends a list */
	uint64_t mask;
	bool in_config1;
};

struct event_term {
	char name[EVENT_NAME_SIZE];
	uint64_t value;
};

struct event_spec {
	char text[EVENT_LABEL_SIZE];    /* as the user wrote it, or its name= term */
	char written[EVENT_LABEL_SIZE]; /* the same, but whole where the host has rewritten
	                                   PMU/NAME/ */
	char pmu[EVENT_NAME_SIZE];      /* empty if it names none */
	struct event_attr attr;         /* complete if it names none */
	bool joins_previous;            /* the second or a later member of a {group} */
	size_t term_count;              /* those whose meaning depends on the PMU */
	struct event_term terms[EVENT_MAX_TERMS];
};

struct event_list {
	size_t count;
	struct event_spec specs[EVENT_SPEC_MAX];
};

bool event_list_parse(struct event_list *list, const char *text, struct error *error);

/* The length of the first event in a list: up to a comma or brace that is not between slashes. */
size_t event_text_length(const char *text);

/* Cuts the next term off `terms`, like strsep(). A comma between quotes does not end it. */
char *event_next_term(char **terms);

/* Cuts the text at its next slash outside quotes, likewise. */
char *event_next_part(char **text);

/* Whether the parser deals with the term itself, as with period, whatever the PMU. */
bool event_is_common_term(const char *name);

/*
 * Whether the spec's name means this PMU: `cpu` is every cpu_*, `amd_umc` every amd_umc_N, and
 * `cha` is short for `uncore_cha`.
 */
bool event_spec_names(const struct event_spec *spec, const char *pmu_name);

/* The attr for a spec that names a PMU. */
bool event_spec_resolve(const struct event_spec *spec, uint32_t pmu_id,
                        const struct event_format *formats, struct event_attr *attr,
                        struct error *error);
