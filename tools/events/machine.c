#include "tools/events/machine.h"

#include <cpuid.h>

#include "pmu/counters/pure/event.h"
#include "pmu/uncore/pure/amd_caps.h"
#include "pmu/uncore/pure/event.h"
#include "pmu/uncore/pure/intel_caps.h"
#include "tools/cpu/load.h"
#include "tools/cpu/twin.h"
#include "tools/events/libpfm.h"
#include "tools/events/tables.h"
#include "tools/log/file.h"
#include "tools/log/run.h"
#include "tools/status.h"

/* CPUID does not give the number of Intel's uncore boxes, and any number has the same events. */
#define SOME_SLICES 7

static const char *const hybrid_pmus[] = {"cpu_core", "cpu_atom", "cpu_lowpower"};

static const char *unit_of(const struct counter_caps *caps)
{
	if (caps->hybrid)
		return caps->pmu_name;
	return FIELD_GET(CORE_TYPE_KIND, caps->core_type) == CORE_KIND_ATOM ? "cpu_atom"
	                                                                    : "cpu_core";
}

/* The map of an older Linux gives a new Zen the table of the last that it knew. */
static void warn_of_older_table(const struct cpu_model *cpu, const struct perf_table *table)
{
	const unsigned zen = amd_zen_generation(cpu);
	g_autofree char *own = g_strdup_printf("amdzen%u", zen);

	if (zen && table && !g_str_equal(table->name, own))
		say("perf's tables lack Zen%u, so event names get the codes of %s; name a newer "
		    "Linux's with --event-tables",
		    zen, table->name);
}

static struct event_machine machine_of_types(const char *name, const struct core_types *types)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(&types->at[0].first_cpu);
	struct event_machine machine = {
	        .name = name, .table = perf_table_of(&cpu), .core_count = types->count};

	warn_of_older_table(&cpu, machine.table);
	for (unsigned i = 0; i < types->count; i++) {
		const struct core_type *type = &types->at[i];
		const char *pfm_table = event_table_of(type);

		machine.cores[i] = (struct event_core){
		        .pmu = type->caps.pmu_name ?: "cpu",
		        .unit = unit_of(&type->caps),
		        .pfm_table = libpfm_has_table(pfm_table) ? pfm_table : NULL,
		        .caps = type->caps.absent ? (struct counter_caps){0} : type->caps,
		};
	}
	return machine;
}

/* With no CPUID to go by, the machine has each core PMU that its table names. */
static struct event_machine machine_of_table(const char *name, const struct perf_table *table)
{
	struct event_machine machine = {.name = name, .table = table};

	for (size_t i = 0; table && i < ARRAY_SIZE(hybrid_pmus); i++)
		for_each_element(struct perf_event, event, table->events)
			if (g_str_equal(event->pmu, hybrid_pmus[i])) {
				machine.cores[machine.core_count++] =
				        (struct event_core){.pmu = event->pmu, .unit = event->pmu};
				break;
			}
	if (!machine.core_count)
		machine.cores[machine.core_count++] =
		        (struct event_core){.pmu = "cpu", .unit = "cpu"};
	return machine;
}

static unsigned machine_number(const struct run *run, const char *key)
{
	g_autofree char *text = run_machine_text(run, key);

	return text ? g_ascii_strtoull(text, NULL, 0) : 0;
}

static struct event_machine machine_of_log(const char *name)
{
	const struct run *run = run_assemble(log_choose_boot(log_read(name), NULL));
	g_autofree char *vendor = run_machine_text(run, "vendor");
	struct cpu_model cpu = {.family = machine_number(run, "family"),
	                        .model = machine_number(run, "model"),
	                        .stepping = machine_number(run, "stepping")};

	if (!vendor)
		die("%s does not say which CPU it is from", name);
	g_strlcpy(cpu.vendor_id, vendor, sizeof(cpu.vendor_id));
	return machine_of_table(name, perf_table_of(&cpu));
}

struct event_machine event_machine_named(const char *name)
{
	if (is_log_without_cpuid(name))
		return machine_of_log(name);

	const CpuidDump *dump = dump_from_profile_or_file(name);
	const struct core_types types = core_types_of(dump);
	struct event_machine machine = machine_of_types(name, &types);

	machine.dump = dump;
	return machine;
}

static struct cpuid_regs ask_this_cpu(const void *context, uint32_t leaf, uint32_t subleaf)
{
	struct cpuid_regs regs;

	(void)context;
	__cpuid_count(leaf, subleaf, regs.eax, regs.ebx, regs.ecx, regs.edx);
	return regs;
}

/* A guest's PMU is not the host's, so only the names are taken from it. */
struct event_machine event_machine_here(void)
{
	const struct cpuid_source source = {.query = ask_this_cpu};
	const struct core_types types = {
	        1, {{.first_cpu = source, .caps = counter_caps_from_cpuid(&source)}}};
	struct event_machine machine = machine_of_types("this machine", &types);

	machine.cores[0] = (struct event_core){
	        .pmu = "cpu", .unit = machine.cores[0].unit, .pfm_detects = true};
	return machine;
}

struct event_machine event_machine_of_table(const char *table, const char *pmu)
{
	struct event_machine machine =
	        machine_of_table(table, perf_table_named(libpfm_twin_of(table)));

	if (libpfm_has_table(table))
		machine.cores[0].pfm_table = table;
	else if (!machine.table)
		die("neither perf nor libpfm4 has an event table named '%s'", table);
	if (machine.core_count == 1)
		machine.cores[0].pmu = pmu;
	return machine;
}

bool event_core_has(const struct event_core *core, const struct perf_event *event)
{
	return g_str_equal(event->pmu, "cpu") || g_str_equal(event->pmu, core->unit);
}

struct event_code event_code_of(const struct perf_event *event)
{
	return (struct event_code){.config = event->config,
	                           .config1 = event->config1,
	                           .counters = event->counters,
	                           .msr = event->msr};
}

bool event_core_takes(const struct event_core *core, const struct event_code *code,
                      struct error *error)
{
	struct counter_event event;

	if (!core->caps.model)
		return true;
	if (!counter_event_raw(&core->caps, code->config, 0, &event, error))
		return false;
	/* Whether PEBS is there shows only on the machine. */
	if (code->msr == MSR_PEBS_LD_LAT_THRESHOLD ||
	    counter_event_raw(&core->caps, code->config, code->config1, &event, error))
		return true;
	return code->msr &&
	       refuse(error, "it needs MSR 0x%x, which pmuscope does not program on %s", code->msr,
	              core->caps.model->name);
}

bool event_machine_has_generic(const struct event_machine *machine, const struct event_attr *attr)
{
	struct counter_event event;
	struct error ignored;

	for (const struct event_core *core = machine->cores;
	     core < machine->cores + machine->core_count; core++)
		if (!core->caps.model || (attr->type == EVENT_TYPE_HARDWARE ? counter_event_hardware
		                                                            : counter_event_cache)(
		                                 &core->caps, attr->config, &event, &ignored))
			return true;
	return false;
}

bool event_pmu_is_kind(const char *name, const char *kind)
{
	const char *number = strrchr(name, '_');
	struct event_spec spec = {0};

	g_snprintf(spec.pmu, sizeof(spec.pmu), "%.*s",
	           number && g_ascii_isdigit(number[1]) ? (int)(number - name) : (int)strlen(name),
	           name);
	return event_spec_names(&spec, kind);
}

static const struct uncore_type *uncore_type_of(const struct event_machine *machine,
                                                const char *pmu)
{
	if (!machine->dump)
		return NULL;

	const struct cpuid_source cpu = dump_cpu(machine->dump, 0);
	const bool is_amd = cpu_model_from_cpuid(&cpu).vendor == VENDOR_AMD;
	const struct uncore_caps caps =
	        is_amd ? amd_uncore_caps(&cpu) : intel_uncore_caps(&cpu, SOME_SLICES);

	for (unsigned i = 0; i < caps.count; i++)
		if (event_pmu_is_kind(pmu, caps.banks[i].type->name))
			return caps.banks[i].type;
	return NULL;
}

const struct event_format *event_machine_uncore_terms(const struct event_machine *machine,
                                                      const char *pmu)
{
	const struct uncore_type *type = uncore_type_of(machine, pmu);

	return type ? type->formats : NULL;
}

bool event_machine_takes_uncore(const struct event_machine *machine, const struct perf_event *event,
                                struct error *error)
{
	static struct event_list list;
	const struct uncore_type *type = uncore_type_of(machine, event->pmu);
	g_autofree char *text =
	        g_strdup_printf("%s/%s,name=%s/", event->pmu, event->terms, event->name);
	struct uncore_setting setting;
	struct event_attr attr;

	if (!type)
		return !machine->dump ||
		       refuse(error, "it is an event of %s, which pmuscope does not drive on %s",
		              event->pmu, machine->name);
	return event_list_parse(&list, text, error) &&
	       event_spec_resolve(list.specs, FIRST_PMU_ID, type->formats, &attr, error) &&
	       uncore_encode(type, &attr, &setting, error);
}
