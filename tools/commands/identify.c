#include "lib/topology.h"
#include "pmu/branch/pure/caps.h"
#include "pmu/counters/pure/caps.h"
#include "pmu/ibs/pure/caps.h"
#include "pmu/uncore/pure/amd_caps.h"
#include "tools/cpu/core_types.h"
#include "tools/cpu/facts.h"
#include "tools/cpu/load.h"
#include "tools/cpu/uncore_pmus.h"

static char *format;

static json_t *if_so(bool applies, json_t *value)
{
	if (applies)
		return value;
	json_decref(value);
	return json_null();
}

/* Manuals give families and models in hex, so the text does too. */
static json_t *id_number(unsigned value)
{
	return choose("--format", format, FACTS_FORMATS) == 0 ? json_sprintf("0x%02x", value)
	                                                      : json_integer(value);
}

/* A dump can hold any bytes there. */
static json_t *printable(const char *text)
{
	g_autofree char *escaped = g_strescape(text, "\"");

	return json_string(escaped);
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

/* Every report has every key: those of the other vendor are null. */
static void add_group(json_t *facts, bool applies, json_t *group)
{
	const char *key;
	json_t *value;

	json_object_foreach(group, key, value)
		json_object_set(facts, key, applies ? value : json_null());
	json_decref(group);
}

static json_t *amd_facts(const struct cpuid_source *cpu, const struct domains *domains)
{
	const struct ibs_caps ibs = ibs_caps_from_cpuid(cpu);
	const struct counter_caps core = counter_caps_from_cpuid(cpu);
	const struct amd_uncore_counts uncore = amd_uncore_counts(cpu);
	const struct name_list features = ibs_feature_names(&ibs), errata = ibs_errata_names(&ibs);
	json_t *facts = json_object();

	json_object_set_new(facts, "amd_nodes", json_integer(domains->nodes));
	json_object_set_new(facts, "ibs", json_boolean(!ibs.absent));
	json_object_set_new(facts, "ibs_caps", json_hex(ibs.enumerated));
	json_object_set_new(facts, "ibs_absent", if_so(ibs.absent, json_string(ibs.absent)));
	json_object_set_new(facts, "ibs_features", if_so(!ibs.absent, json_string(features.text)));
	json_object_set_new(facts, "ibs_errata", if_so(*errata.text, json_string(errata.text)));
	json_object_set_new(facts, "amd_perfmon_v2", json_boolean(core.version >= 2));
	json_object_set_new(facts, "core_counters",
	                    json_integer(__builtin_popcountll(core.counters)));
	json_object_set_new(facts, "df_counters", json_integer(uncore.fabric));
	json_object_set_new(facts, "l3_counters", json_integer(uncore.cache));
	json_object_set_new(facts, "l3_domains", json_integer(domains->l3s));
	json_object_set_new(facts, "umc_counters", json_integer(uncore.umc));
	json_object_set_new(facts, "umc_mask", if_so(uncore.umc_mask, json_hex(uncore.umc_mask)));
	return facts;
}

static json_t *general_count(uint64_t counters)
{
	return json_integer(__builtin_popcountll(counters & UINT32_MAX));
}

static json_t *fixed_count(uint64_t counters)
{
	return json_integer(__builtin_popcountll(counters >> FIRST_FIXED_COUNTER));
}

static json_t *intel_core_facts(const struct counter_caps *caps)
{
	json_t *facts = json_object();

	json_object_set_new(facts, "gp_counters", general_count(caps->enumerated));
	json_object_set_new(facts, "gp_width", json_integer(caps->general_width));
	json_object_set_new(facts, "fixed_counters", fixed_count(caps->enumerated));
	json_object_set_new(facts, "fixed_mask", json_hex(caps->enumerated >> FIRST_FIXED_COUNTER));
	json_object_set_new(facts, "fixed_width", json_integer(caps->fixed_width));
	json_object_set_new(facts, "real_gp_counters", general_count(caps->counters));
	json_object_set_new(facts, "real_fixed_counters", fixed_count(caps->counters));
	return facts;
}

/* On a hybrid part a value lists each core type's: "core.1=16,atom.1=8". */
static void append_for_type(json_t *facts, const char *key, uint32_t core_type, const json_t *value)
{
	const char *earlier = json_string_value(json_object_get(facts, key));
	const struct core_type_name type = core_type_name(core_type);
	g_autofree char *text = facts_text(value);

	json_object_set_new(
	        facts, key,
	        json_sprintf("%s%s%s=%s", earlier ?: "", earlier ? "," : "", type.text, text));
}

static void add_core_type(json_t *facts, const struct core_type *type)
{
	json_t *own = json_pack("{si}", "core_types", type->cpus);
	const char *key;
	json_t *value;

	json_object_update_new(own, intel_core_facts(&type->caps));
	json_object_foreach(own, key, value)
		append_for_type(facts, key, type->caps.core_type, value);
	json_decref(own);
}

static json_t *intel_facts(const struct core_types *types)
{
	const struct counter_caps *first = &types->at[0].caps;
	json_t *facts = json_pack("{si sb sn}", "intel_perfmon", first->version, "hybrid",
	                          first->hybrid, "core_types");

	if (!first->hybrid)
		json_object_update_new(facts, intel_core_facts(first));
	for (unsigned i = 0; first->hybrid && i < types->count; i++)
		add_core_type(facts, &types->at[i]);
	return facts;
}

static json_t *branch_facts(const struct cpuid_source *cpu, bool intel)
{
	const struct branch_caps caps = branch_caps_from_cpuid(cpu);

	/* The format is in an MSR, so no dump has it. */
	return json_pack("{ss so sn so so}", "lbr_kind", branch_kind_name(caps.kind), "lbr_depth",
	                 if_so(caps.kind != BRANCH_KIND_NONE, json_integer(caps.depth)),
	                 "lbr_format", "tsx", if_so(intel, json_boolean(caps.tsx)),
	                 "lbr_from_quirk", if_so(intel, json_boolean(caps.from_quirk)));
}

static json_t *core_pmus(const struct core_types *types)
{
	json_t *list = json_array();

	for (const struct core_type *type = types->at; type < types->at + types->count; type++)
		if (!type->caps.absent)
			json_array_append_new(
			        list, json_pack("{ss ss si so so}", "name", type->caps.pmu_name,
			                        "core", type->caps.model->name, "cpus", type->cpus,
			                        "general", general_count(type->caps.counters),
			                        "fixed", fixed_count(type->caps.counters)));
	return list;
}

static json_t *name_of_dump(const char *path)
{
	g_autofree char *name = g_filename_display_basename(path);
	char *suffix = strrchr(name, '.');

	if (suffix && suffix != name)
		*suffix = '\0';
	return json_string(name);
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
	json_t *facts =
	        json_pack("{so so so so so si si}", "name", name_of_dump(arguments->words[0]),
	                  "brand", printable(model.brand), "vendor", printable(model.vendor_id),
	                  "family", id_number(model.family), "model", id_number(model.model),
	                  "cpus", dump_cpu_count(dump), "packages", domains.packages);

	add_group(facts, model.vendor == VENDOR_AMD, amd_facts(&cpu, &domains));
	add_group(facts, model.vendor == VENDOR_INTEL, intel_facts(&types));
	json_object_update_new(facts, branch_facts(&cpu, model.vendor == VENDOR_INTEL));
	json_object_set_new(facts, "core_pmus", core_pmus(&types));
	json_object_set_new(facts, "uncore_pmus", uncore_pmus_of(dump));
	facts_print(facts, format);
	return STATUS_OK;
}
