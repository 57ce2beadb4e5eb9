/* A machine is described by nothing but its CPUs' CPUID leaves. */
#ifndef SIM_MACHINE_CPUID_H
#define SIM_MACHINE_CPUID_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "sim/bits.h"

#define SIM_ERROR g_quark_from_static_string("pmuscope-sim")

struct leaf {
	uint32_t number, subleaf;
	uint32_t eax, ebx, ecx, edx;
};

/* One CPU's leaves, in order. A description is a GPtrArray of these. */
struct cpuid {
	GArray *leaves;
};

GPtrArray *description_new(void);
struct cpuid *description_add_cpu(GPtrArray *description);

/* A leaf that is missing, or above the CPU's highest, reads as zeros. */
struct leaf cpuid_get(const struct cpuid *cpuid, uint32_t number, uint32_t subleaf);
/* A dump made from a log gives an MSR as a subleaf of leaf 0xffffffff, in EDX:EAX. */
uint64_t cpuid_msr(const struct cpuid *cpuid, uint32_t msr, uint64_t fallback);
/* Adds the leaf if it is missing. The pointer holds until the next leaf is added. */
struct leaf *cpuid_edit(struct cpuid *cpuid, uint32_t number, uint32_t subleaf);
void cpuid_set(struct cpuid *cpuid, struct leaf leaf);
void cpuid_set_model(struct cpuid *cpuid, unsigned family, unsigned model, unsigned stepping);

/* The text that `cpuid -r` prints. */
GPtrArray *dump_parse(const char *text, size_t length, GError **error);
GPtrArray *dump_load(const char *path, GError **error);
void dump_print(const GPtrArray *description, FILE *out);

enum vendor {
	VENDOR_OTHER,
	VENDOR_INTEL,
	VENDOR_AMD /* Hygon too */
};

/* Leaf 0x1A EAX bits 31:24. */
enum {
	CORE_TYPE_ATOM = 0x20,
	CORE_TYPE_CORE = 0x40
};

struct cache_shape {
	unsigned bytes, ways;
	unsigned shift; /* CPUs share the cache if their APIC ids agree from this bit up */
};

/* What CPUID says a CPU is, and where. Equal ids mean a shared thing; ids are not dense. */
struct identity {
	enum vendor vendor;
	unsigned family, model, stepping;
	bool hybrid, guest;
	uint32_t core_kind; /* leaf 0x1A EAX */
	uint32_t apic_id;
	unsigned package_shift;
	uint32_t core, l3_domain, package;
	uint32_t node;                /* AMD's fabric node; on Intel, the package */
	struct cache_shape caches[3]; /* L1 data, L2, L3; no bytes if absent */
};

struct identity identify(const struct cpuid *cpuid);

/*
 * Cuts a description down to `count` CPUs (0 for the default) that span its nodes, core types
 * and L3 domains, with APIC ids that fit an xAPIC if they can.
 */
bool description_subset(GPtrArray *description, unsigned count, GError **error);

#endif
