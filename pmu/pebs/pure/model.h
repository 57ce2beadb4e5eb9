/* What differs between the PEBS of core designs and is not enumerated. */
#pragma once

#include "lib/cpu_models.h"

/* How the data source is encoded. */
enum pebs_sources {
	SOURCES_NONE,
	SOURCES_NEHALEM,
	SOURCES_WESTMERE,
	SOURCES_SANDY_BRIDGE,
	SOURCES_SKYLAKE,
	SOURCES_GRACEMONT,
	SOURCES_CRESTMONT,
	SOURCES_LION_COVE,
};

/* What the memory fields of an event's records hold. */
enum pebs_memory {
	MEMORY_NONE,
	MEMORY_LOAD_ADDRESS,
	MEMORY_STORE_ADDRESS,
	MEMORY_STORE_L1,      /* also whether it hit L1 */
	MEMORY_STORE_PRECISE, /* also whether it missed the STLB, or was locked */
	MEMORY_LOAD_LATENCY,  /* the address, the source and the latency */
	MEMORY_STORE_LATENCY,
};

/* Events are written as unit mask and number: 0x01cd. */
struct pebs_model {
	const enum model_name *models;
	bool small; /* of the Atom line */

	uint64_t counters;     /* that can record; 0 for all */
	const uint8_t *events; /* the numbers that can be precise, up to a 0; NULL for any */
	/* What stands in for an event that cannot be; 0 if it can, or nothing does. */
	uint32_t cycles;
	uint16_t instructions;
	uint8_t all_branches_umask;

	uint64_t least_skid; /* the counters that :ppp takes, where it is not PDIR */
	bool has_pdir;       /* the event 0x01c0 has the least skid */
	bool has_pdist; /* on `least_skid`, the event that wraps the counter is the one recorded */
	bool instructions_avoid_counter_0;

	bool has_data_address; /* for events 0xd0 to 0xd3 */
	uint16_t loads, stores, loads_helper;
	enum pebs_memory store_memory;
	enum pebs_sources sources;
	bool has_latency_enable; /* load latency needs its own bit of IA32_PEBS_ENABLE */
	bool loads_record_alone;
	bool has_two_latencies; /* the instruction's and the cache's; and the bits for blocked loads
	                         */
	bool has_persistent_memory;
};

/* NULL for a core that is not known. `core_type` is CPUID 0x1A EAX. */
const struct pebs_model *pebs_model_of(const struct cpu_model *cpu, uint32_t core_type);
