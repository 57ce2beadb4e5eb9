#include "lib/topology.h"
#include "pmu/branch/pure/caps.h"
#include "pmu/counters/pure/caps.h"
#include "pmu/ibs/pure/caps.h"
#include "pmu/uncore/pure/amd_caps.h"
#include "tools/cpu/core_types.h"
#include "tools/cpu/facts.h"
#include "tools/cpu/load.h"
#include "tools/cpu/uncore_pmus.h"
#include "tools/each.h"

static char *format;

/* Manuals give families and models in hex, so the text does too. */
static struct fact id_number(unsigned value)
{
	return choose("--format", format, FACTS_FORMATS) == 0 ? fact_printf("0x%02x", value)
	                                                      : fact_number(value);
}

/* A dump can hold any bytes there. */
static struct fact printable(const char *text)
{
	g_autofree char *escaped = g_strescape(text, "\"");

	return fact_text(escaped);
}

struct domains {
	unsigned packages, nodes, l3s;
};

static struct domains count_domains(const struct cpuid_dump *dump)
{
	g_autoptr(GHashTable) packages = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) l3s = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < dump_cpu_count(dump); i++) {
		const struct cpuid_source cpu = dump_cpu(dump, i);
		const struct topology place = topology_from_cpuid(&cpu);

		g_hash_table_add(packages, GUINT_TO_POINTER(place.package));
		g_hash_table_add(nodes, GUINT_TO_POINTER(place.node));
		if (place.l3 != TOPOLOGY_NO_L3)
			g_hash_table_add(l3s, GUINT_TO_POINTER(place.l3));
	}
	return (struct domains){.packages = g_hash_table_size(packages),
	                        .nodes = g_hash_table_size(nodes),
	                        .l3s = g_hash_table_size(l3s)};
}

static Facts *amd_facts(const struct cpuid_source *cpu, const struct domains *domains)
{
	const struct ibs_caps ibs = ibs_caps_from_cpuid(cpu);
	const struct counter_caps core = counter_caps_from_cpuid(cpu);
	const struct amd_uncore_counts uncore = amd_uncore_counts(cpu);
	const struct name_list features = ibs_feature_names(&ibs), errata = ibs_errata_names(&ibs);
	Facts *facts = facts_new();

	facts_set(facts, "amd_nodes", fact_number(domains->nodes));
	facts_set(facts, "ibs", fact_flag(!ibs.absent));
	facts_set(facts, "ibs_caps", fact_hex(ibs.enumerated));
	facts_set(facts, "ibs_absent", fact_text(ibs.absent));
	facts_set(facts, "ibs_features", fact_if(!ibs.absent, fact_text(features.text)));
	facts_set(facts, "ibs_errata", fact_if(*errata.text, fact_text(errata.text)));
	facts_set(facts, "amd_perfmon_v2", fact_flag(core.version >= 2));
	facts_set(facts, "core_counters", fact_number(__builtin_popcountll(core.counters)));
	facts_set(facts, "df_counters", fact_number(uncore.fabric));
	facts_set(facts, "l3_counters", fact_number(uncore.cache));
	facts_set(facts, "l3_domains", fact_number(domains->l3s));
	facts_set(facts, "umc_counters", fact_number(uncore.umc));
	facts_set(facts, "umc_mask", fact_if(uncore.umc_mask, fact_hex(uncore.umc_mask)));
	return facts;
}

static struct fact general_count(uint64_t counters)
{
	return fact_number(__builtin_popcountll(counters & UINT32_MAX));
}

static struct fact fixed_count(uint64_t counters)
{
	return fact_number(__builtin_popcountll(counters >> FIRST_FIXED_COUNTER));
}

static Facts *intel_core_facts(const struct counter_caps *caps)
{
	Facts *facts = facts_new();

	facts_set(facts, "gp_counters", general_count(caps->enumerated));
	facts_set(facts, "gp_width", fact_number(caps->general_width));
	facts_set(facts, "fixed_counters", fixed_count(caps->enumerated));
	facts_set(facts, "fixed_mask", fact_hex(caps->enumerated >> FIRST_FIXED_COUNTER));
	facts_set(facts, "fixed_width", fact_number(caps->fixed_width));
	facts_set(facts, "real_gp_counters", general_count(caps->counters));
	facts_set(facts, "real_fixed_counters", fixed_count(caps->counters));
	return facts;
}

/* On a hybrid part a value lists each core type's: "core.1=16,atom.1=8". */
static void append_for_type(Facts *facts, const char *key, uint32_t core_type, struct fact fact)
{
	const char *earlier = facts_get(facts, key).text;
	const struct core_type_name type = core_type_name(core_type);

	if (earlier)
		facts_set(facts, key, fact_printf("%s,%s=%s", earlier, type.text, fact.text));
	else
		facts_set(facts, key, fact_printf("%s=%s", type.text, fact.text));
}

static void add_core_type(Facts *facts, const struct core_type *type)
{
	g_autoptr(GArray) own = intel_core_facts(&type->caps);

	append_for_type(facts, "core_types", type->caps.core_type, fact_number(type->cpus));
	for_each_element(struct fact, fact, own)
		append_for_type(facts, fact->key, type->caps.core_type, *fact);
}

static Facts *intel_facts(const struct core_types *types)
{
	const struct counter_caps *first = &types->at[0].caps;
	Facts *facts = facts_new();

	facts_set(facts, "intel_perfmon", fact_number(first->version));
	facts_set(facts, "hybrid", fact_flag(first->hybrid));
	facts_set(facts, "core_types", UNKNOWN);
	if (!first->hybrid)
		facts_merge(facts, true, intel_core_facts(first));
	for (unsigned i = 0; first->hybrid && i < types->count; i++)
		add_core_type(facts, &types->at[i]);
	return facts;
}

static void add_branch_facts(Facts *facts, const struct cpuid_source *cpu, bool intel)
{
	const struct branch_caps caps = branch_caps_from_cpuid(cpu);

	facts_set(facts, "lbr_kind", fact_text(branch_kind_name(caps.kind)));
	facts_set(facts, "lbr_depth",
	          fact_if(caps.kind != BRANCH_KIND_NONE, fact_number(caps.depth)));
	facts_set(facts, "lbr_format", UNKNOWN); /* it is in an MSR, so no dump has it */
	facts_set(facts, "tsx", fact_if(intel, fact_flag(caps.tsx)));
	facts_set(facts, "lbr_from_quirk", fact_if(intel, fact_flag(caps.from_quirk)));
}

static struct fact core_pmus(const struct core_types *types)
{
	const struct fact pmus = fact_list();

	for (const struct core_type *type = types->at; type < types->at + types->count; type++) {
		if (type->caps.absent)
			continue;

		Facts *pmu = facts_new();

		facts_set(pmu, "name", fact_text(type->caps.pmu_name));
		facts_set(pmu, "core", fact_text(type->caps.model->name));
		facts_set(pmu, "cpus", fact_number(type->cpus));
		facts_set(pmu, "general", general_count(type->caps.counters));
		facts_set(pmu, "fixed", fixed_count(type->caps.counters));
		g_ptr_array_add(pmus.list, pmu);
	}
	return pmus;
}

static struct fact name_of_dump(const char *path)
{
	g_autofree char *name = g_filename_display_basename(path);
	char *suffix = strrchr(name, '.');

	if (suffix && suffix != name)
		*suffix = '\0';
	return fact_text(name);
}

COMMAND(identify, .usage = "DUMP", .least = 1, .most = 1,
        .summary = "Say which PMUs a machine has, from its CPUID",
        .about = "DUMP is a file of what 'cpuid -r' prints, - for standard input, or a simulator "
                 "profile. What does not apply or is not in CPUID is left out of the text and is "
                 "null in JSON.",
        .flags = FLAGS(FACTS_FORMAT_FLAG(&format)))
{
	g_autoptr(CpuidDump) dump = dump_from_profile_or_file(arguments->words[0]);
	const struct cpuid_source cpu = dump_cpu(dump, 0);
	const struct cpu_model model = cpu_model_from_cpuid(&cpu);
	const struct domains domains = count_domains(dump);
	const struct core_types types = core_types_of(dump);
	Facts *facts = facts_new();

	facts_set(facts, "name", name_of_dump(arguments->words[0]));
	facts_set(facts, "brand", printable(model.brand));
	facts_set(facts, "vendor", printable(model.vendor_id));
	facts_set(facts, "family", id_number(model.family));
	facts_set(facts, "model", id_number(model.model));
	facts_set(facts, "cpus", fact_number(dump_cpu_count(dump)));
	facts_set(facts, "packages", fact_number(domains.packages));
	/* Every report has every key: those of the other vendor are null. */
	facts_merge(facts, model.vendor == VENDOR_AMD, amd_facts(&cpu, &domains));
	facts_merge(facts, model.vendor == VENDOR_INTEL, intel_facts(&types));
	add_branch_facts(facts, &cpu, model.vendor == VENDOR_INTEL);
	facts_set(facts, "core_pmus", core_pmus(&types));
	facts_set(facts, "uncore_pmus", uncore_pmus_of(dump));
	facts_print(facts, format);
	return STATUS_OK;
}
