#include "bench/soak/evidence.h"

#include "arch/x86/clock/tsc.h"
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/memory/pages.h"
#include "kernel/smi_event.h"
#include "nmi/nmi.h"

/* Thermal, PROCHOT, critical, power limit, current limit, cross-domain. Each log is a bit higher.
 */
#define THERM_STATUS_THROTTLING (BIT(0) | BIT(2) | BIT(4) | BIT(10) | BIT(12) | BIT(14))
#define CPUID_1_EDX_ACPI BIT(22)

#define MSR_KVM_STEAL_TIME 0x4b564d03
#define KVM_STEAL_TIME_ENABLE BIT(0)
#define KVM_FEATURE_STEAL_TIME BIT(5)
/* KVM's leaves move up by 0x100 where it poses as Hyper-V or Xen too. */
#define HYPERVISOR_LEAVES 0x40000000
#define HYPERVISOR_LEAF_STEP 0x100
#define HYPERVISOR_LEAF_PLACES 4

static bool has_kvm_steal_time(void)
{
	for (uint32_t place = 0; place < HYPERVISOR_LEAF_PLACES; place++) {
		const uint32_t base = HYPERVISOR_LEAVES + place * HYPERVISOR_LEAF_STEP;
		const struct cpuid_regs leaf = cpuid_raw(base, 0);
		const uint32_t signature[4] = {leaf.ebx, leaf.ecx, leaf.edx};

		if (strcmp((const char *)signature, "KVMKVMKVM") == 0)
			return cpuid_raw(base + 1, 0).eax & KVM_FEATURE_STEAL_TIME;
	}
	return false;
}

/* The page is kept for good, since the host would go on writing to it after a failed test. */
static const volatile uint64_t *open_steal_time(void)
{
	static PER_CPU uint64_t *page;

	if (!boot_cpu_model.under_hypervisor || !has_kvm_steal_time())
		return NULL;
	THIS_CPU(page) = THIS_CPU(page) ?: memory_keep(PAGE_SIZE);
	if (!THIS_CPU(page) || !wrmsr_guarded(MSR_KVM_STEAL_TIME,
	                                      ram_physical(THIS_CPU(page)) | KVM_STEAL_TIME_ENABLE))
		return NULL;
	return THIS_CPU(page);
}

static void open_intel_registers(struct witness *witness, bool sleeps)
{
	uint64_t ignored;

	witness->has_thermal_status =
	        ((cpuid(1, 0).edx & CPUID_1_EDX_ACPI) || (cpuid(6, 0).eax & CPUID_6_EAX_DTS)) &&
	        rdmsr_guarded(MSR_IA32_THERM_STATUS, &ignored) &&
	        wrmsr_guarded(MSR_IA32_THERM_STATUS, 0);
	/* They came with the SMI count, in Nehalem. Which of them a model has, it shows by #GP. */
	for (unsigned i = 0; sleeps && witness->counts_smis && i < CORE_RESIDENCIES; i++)
		if (rdmsr_guarded(MSR_CORE_C3_RESIDENCY + i, &ignored))
			witness->residencies |= BIT(i);
}

void witness_open(struct witness *witness, bool sleeps)
{
	uint64_t ignored;

	*witness = (struct witness){
	        .smi_event = smi_event_open(),
	        .steal_ns = open_steal_time(),
	        .has_clock = core_clock_now().mperf,
	};
	witness->counts_smis = smi_event_count(witness->smi_event, &ignored);
	if (boot_cpu_model.vendor == VENDOR_INTEL && !boot_cpu_model.under_hypervisor)
		open_intel_registers(witness, sleeps);
}

void witness_close(struct witness *witness)
{
	smi_event_close(witness->smi_event);
	if (witness->steal_ns)
		wrmsr(MSR_KVM_STEAL_TIME, 0);
}

/* A log bit shows throttling that came and went since the last look. Writing 0 clears it. */
static void look_at_throttling(struct witness *witness)
{
	const uint64_t value = rdmsr(MSR_IA32_THERM_STATUS);
	const uint64_t active = value & THERM_STATUS_THROTTLING;
	const uint64_t logged = (value >> 1) & THERM_STATUS_THROTTLING;

	witness->throttles += active != witness->throttled || (logged & ~witness->throttled);
	witness->throttled = active;
	if (logged)
		wrmsr(MSR_IA32_THERM_STATUS, 0);
}

void witness_look(struct witness *witness, struct snapshot *snapshot)
{
	const struct nmi_counts nmis = nmi_counts_now();

	*snapshot = (struct snapshot){.nmis = nmis.late + nmis.unknown};
	if (witness->counts_smis)
		smi_event_count(witness->smi_event, &snapshot->smis);
	if (witness->steal_ns)
		snapshot->steal_ns = *witness->steal_ns;
	snapshot->clock = core_clock_now();
	snapshot->clock_tsc = tsc_now();
	if (witness->has_thermal_status)
		look_at_throttling(witness);
	snapshot->throttles = witness->throttles;
	snapshot->throttled = witness->throttled;
	for_each_bit(i, witness->residencies)
		snapshot->deep_idle += rdmsr(MSR_CORE_C3_RESIDENCY + i);
	snapshot->ended = tsc_now();
}

/* Intel's count has 32 bits. */
uint64_t smis_between(const struct snapshot *before, const struct snapshot *after)
{
	return (uint32_t)(after->smis - before->smis);
}

struct evidence evidence_between(const struct snapshot *before, const struct snapshot *after,
                                 uint64_t slept)
{
	const uint64_t passed = after->clock_tsc - before->clock_tsc;
	const uint64_t mperf = after->clock.mperf - before->clock.mperf;

	return (struct evidence){
	        .smis = smis_between(before, after),
	        .nmis = after->nmis - before->nmis,
	        .steal = scale_u64(after->steal_ns - before->steal_ns, tsc_rate.hz, 1000 * SECOND),
	        .throttles = after->throttles - before->throttles,
	        .throttled = after->throttled,
	        .aperf = after->clock.aperf - before->clock.aperf,
	        .mperf = mperf,
	        .deep_idle = after->deep_idle - before->deep_idle,
	        .stopped = mperf ? passed - min_u64(passed, mperf + slept) : 0,
	};
}

static void record_known(struct record *row, const char *key, bool known, uint64_t value)
{
	if (known)
		record_number(row, key, value);
	else
		record_null(row, key);
}

void evidence_record(struct record *row, const struct witness *witness,
                     const struct evidence *evidence)
{
	record_known(row, "smi", witness->counts_smis, evidence->smis);
	record_number(row, "nmi", evidence->nmis);
	record_known(row, "steal", witness->steal_ns, evidence->steal);
	record_known(row, "throttle", witness->has_thermal_status, evidence->throttles);
	if (witness->has_thermal_status)
		record_hex(row, "therm_status", evidence->throttled);
	else
		record_null(row, "therm_status");
	record_ratio(row, "aperf_mperf", evidence->aperf, evidence->mperf);
	record_known(row, "stopped", witness->has_clock, evidence->stopped);
	record_known(row, "deep_idle", witness->residencies, evidence->deep_idle);
}
