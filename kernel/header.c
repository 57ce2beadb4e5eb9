#include "kernel/header.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/board/power.h"
#include "arch/x86/clock/core_clock.h"
#include "arch/x86/clock/wait.h"
#include "arch/x86/console/console.h"
#include "arch/x86/cpu/c1e.h"
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/smp.h"
#include "kernel/main.h"
#include "kernel/platform.h"
#include "kernel/report.h"
#include "pmu/branch/branch.h"
#include "pmu/pmu.h"

#define RATIO_SPIN_TURNS 200000

static void text_or_null(struct record *record, const char *key, const char *text)
{
	if (*text)
		record_text(record, key, text);
	else
		record_null(record, key);
}

static void joined_text(struct record *record, const char *key, const char *first,
                        const char *second)
{
	char text[160];

	snprintf(text, sizeof(text), "%s%s%s", first, *first && *second ? " " : "", second);
	text_or_null(record, key, text);
}

static void describe_cpu(struct record *record)
{
	const struct platform platform = platform_detect();

	record_text(record, "platform", platform.kind);
	if (*platform.hypervisor)
		record_text(record, "hypervisor", platform.hypervisor);
	if (*platform.simulator)
		record_text(record, "simulator", platform.simulator);
	text_or_null(record, "cpu", boot_cpu_model.brand);
	record_text(record, "vendor", boot_cpu_model.vendor_id);
	record_number(record, "family", boot_cpu_model.family);
	record_number(record, "model", boot_cpu_model.model);
	record_number(record, "stepping", boot_cpu_model.stepping);
	if (this_cpu()->microcode)
		record_hex(record, "microcode", this_cpu()->microcode);
	else
		record_null(record, "microcode");
}

static void describe_firmware(struct record *record, const struct boot_info *boot)
{
	static const char *const paths[] = {
	        [BOOT_BIOS] = "bios", [BOOT_UEFI] = "uefi", [BOOT_DIRECT] = "direct"};
	const struct smbios_names *names = &firmware_names;

	record_text(record, "boot", paths[boot->path]);
	record_hex(record, "load_address", boot->load_address);
	text_or_null(record, "firmware", names->firmware_vendor);
	joined_text(record, "firmware_version", names->firmware_version, names->firmware_date);
	joined_text(record, "system", names->system_vendor, names->system_product);
}

static uint32_t id_of(unsigned cpu, size_t field)
{
	return *(const uint32_t *)((const char *)&cpu_by_number(cpu)->topology + field);
}

/* How many different values an id of struct topology has. */
static unsigned count_ids(size_t field)
{
	unsigned count = 0;

	for_each_cpu(cpu, &online_cpus) {
		unsigned first = 0;

		while (id_of(first, field) != id_of(cpu, field))
			first = cpuset_next(&online_cpus, first + 1);
		count += first == cpu && id_of(cpu, field) != TOPOLOGY_NO_L3;
	}
	return count;
}

static void describe_topology(struct record *record)
{
	record_number(record, "cpus_listed", cpus_listed + firmware_madt.cpus_over_limit);
	record_number(record, "cpus_online", cpuset_count(&online_cpus));
	record_number(record, "cores", count_ids(offsetof(struct topology, core)));
	record_number(record, "l3_domains", count_ids(offsetof(struct topology, l3)));
	record_number(record, "nodes", count_ids(offsetof(struct topology, node)));
	record_number(record, "packages", count_ids(offsetof(struct topology, package)));
	record_number(record, "core_types", count_ids(offsetof(struct topology, core_type)));
	record_number(record, "memory_mib", memory_total() / MIB);
}

/* The core's clock against the TSC's, while it spins. */
static void describe_clock_ratio(struct record *record)
{
	const struct core_clock before = core_clock_now();

	if (before.mperf)
		spin(RATIO_SPIN_TURNS);

	const struct core_clock spun = core_clock_since(before);

	record_ratio(record, "aperf_mperf", spun.aperf, spun.mperf);
}

static void describe_setting(struct record *record, const char *key, bool (*find)(bool *on))
{
	bool on;

	if (find(&on))
		record_bool(record, key, on);
	else
		record_null(record, key);
}

static void describe_conditions(struct record *record)
{
	if (tsc_rate.hz)
		record_number(record, "tsc_hz", tsc_rate.hz);
	else
		record_null(record, "tsc_hz");
	record_text(record, "tsc_source", tsc_rate.source);
	record_bool(record, "tsc_invariant", cpuid(0x80000007, 0).edx & BIT(8));
	record_number(record, "timer_cost", tsc_read_cost());
	record_text(record, "apic", xapic_registers ? "xapic" : "x2apic");
	record_text(record, "console", console_name());
	record_hex(record, "mwait_hint", options.mwait_hint);
	describe_clock_ratio(record);
	describe_setting(record, "c1e", c1e_promotion);
	describe_setting(record, "acpi_mode", power_acpi_mode);
}

static void report_warnings(void)
{
	if (!tsc_rate.hz)
		report_note("warning", "neither CPUID nor a timer gives the TSC's rate, so times "
		                       "are in ticks only");
	if (tsc_rate.refuted_hz)
		report_note("warning",
		            "CPUID claims a TSC of %" PRIu64 " Hz, but the %s shows %" PRIu64 " Hz",
		            tsc_rate.refuted_hz, tsc_rate.source, tsc_rate.hz);
	for_each_cpu(cpu, &online_cpus) {
		const struct cpu *other = cpu_by_number(cpu);

		if (other->microcode != this_cpu()->microcode &&
		    other->topology.core_type == this_cpu()->topology.core_type) {
			report_note("warning", "CPU %u has other microcode than CPU 0: 0x%" PRIx64,
			            cpu, other->microcode);
			break;
		}
	}
}

static void report_pmus(void)
{
	char list[RECORD_MAX_TEXT];

	for_each_pmu(pmu) {
		struct record *row = report_row("pmus");

		record_text(row, "name", pmu->name);
		record_number(row, "id", pmu->id);
		record_number(row, "counters", pmu->counters);
		record_text(row, "cpumask", cpuset_format(pmu_cpumask(pmu), list, sizeof(list)));
		record_text(row, "cpus", cpuset_format(&pmu->cpus, list, sizeof(list)));
		record_text(row, "features", pmu->features ?: "");
		report_send(row);
	}
}

static void report_branch_records(const struct branch_caps *caps)
{
	if (caps->kind == BRANCH_KIND_NONE)
		return;

	struct record *row = report_row("branch_records");

	record_text(row, "kind", branch_kind_name(caps->kind));
	if (caps->kind == BRANCH_KIND_LEGACY)
		record_number(row, "format", caps->format);
	record_number(row, "depth", caps->depth);
	record_text(row, "features", branch_feature_names(caps).text);
	report_send(row);
}

void header_report(const struct boot_info *boot)
{
	struct record *record = report_begin("machine");

	describe_cpu(record);
	report_send(record);
	record = report_begin("machine");
	describe_firmware(record, boot);
	report_send(record);
	record = report_begin("machine");
	describe_topology(record);
	report_send(record);
	record = report_begin("machine");
	describe_conditions(record);
	report_send(record);
	report_warnings();
	report_pmus();
	report_branch_records(branch_caps());
}
