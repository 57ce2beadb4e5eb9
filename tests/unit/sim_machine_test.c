/* Profiles, dumps, and the choice of CPUs to boot. */
#include <string.h>

#include "sim/machine/profile.h"
#include "tests/unit/expect.h"
#include "tests/unit/sim_guest.h"

#define ROUNDS 120

static char *print(const GPtrArray *description)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	dump_print(description, out);
	fclose(out);
	return text;
}

static char *dump_of(const char *name)
{
	g_autoptr(GPtrArray) description = profile_describe(profile_find(name));

	return print(description);
}

static void expect_reads_as(const char *bytes, size_t size, const char *clean)
{
	GError *error = NULL;
	g_autoptr(GPtrArray) description = dump_parse(bytes, size, &error);

	cr_assert(description, "%s", error->message);

	g_autofree char *again = print(description);

	expect_text(again, clean);
}

static char *changed(const char *text, const char *from, const char *to, unsigned limit)
{
	GString *copy = g_string_new(text);

	cr_assert(g_string_replace(copy, from, to, limit));
	return g_string_free(copy, false);
}

Test(sim_machine, a_dump_reads_the_same_as_users_save_it)
{
	static const char *const changes[][2] = {
	        {"\n", "\r\n"},
	        {"\n", "\r"},
	        {"\n", " \n\n"},
	        {"\n", "\n[12:00:01.5] "},
	        {"   ", "\t"},
	        {"CPU 0:", "\xef\xbb\xbf$ sudo cpuid -r\nCPU 0:"},
	        {"CPU ", "\033[1mProcessor "},
	};
	g_autofree char *clean = dump_of("alderlake");
	g_autofree char *upper = g_ascii_strup(clean, -1);
	size_t wide_size;
	g_autofree char *wide = g_convert(clean, -1, "UTF-16", "UTF-8", NULL, &wide_size, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		g_autofree char *text = changed(clean, changes[i][0], changes[i][1], 0);

		expect_reads_as(text, strlen(text), clean);
	}
	expect_reads_as(upper, strlen(upper), clean);
	expect_reads_as(wide, wide_size, clean);
}

Test(sim_machine, a_bad_dump_is_refused_with_its_cause)
{
	static const char *const rows[][3] = {
	        {"eax=", "rax=", "no CPUID leaves"},
	        {"ebx=0x68747541", "ebx=0x687475", "line 2: a damaged leaf"},
	        {"ebx=0x68747541", "ebx=0x746e6543", "vendor"},
	        {"0x00000000 0x00:", "", "leaf 0 is missing"},
	        {"0x80000001 0x00:", "", "cut short"},
	        {"edx=0x00000001", "edx=0x00000000", "same APIC id"},
	};
	g_autofree char *clean = dump_of("zen4");

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *text = changed(clean, rows[i][0], rows[i][1], 0);
		g_autoptr(GError) error = NULL;

		cr_assert_null(dump_parse(text, strlen(text), &error), "row %zu", i);
		expect_part(error->message, rows[i][2], "%s", error->message);
	}
}

Test(sim_machine, every_profile_starts_with_no_violation_and_only_a_guest_shows_a_hypervisor)
{
	for (const GList *link = profile_list(); link; link = link->next) {
		const struct profile *profile = link->data;

		guest_boot(profile->name, (struct options){.noisy = true});
		guest_nops(1000);
		expect_eq(machine.violations + guest.interrupts, 0, "%s", profile->name);
		expect_eq(guest_cpuid(guest.cpu, (struct leaf){1, .ecx = ~0U}).ecx >> 31,
		          g_str_has_suffix(profile->name, "-guest"), "%s", profile->name);
	}
}

Test(sim_machine, every_fault_applies_to_its_own_profile)
{
	for (const GList *link = fault_list(); link; link = link->next) {
		const struct fault *fault = link->data;
		bool applies = !fault->applies;

		cr_assert(profile_find(fault->profile), "%s", fault->name);
		guest_boot(fault->profile, (struct options){.fault = fault});
		for_each_cpu(cpu)
			applies = applies || fault->applies(cpu);
		cr_expect(applies, "%s", fault->name);
	}
}

Test(sim_machine, a_large_machine_keeps_its_shape_in_8_bit_apic_ids)
{
	static const struct profile large = {.name = "large",
	                                     .vendor = VENDOR_AMD,
	                                     .family = 0x19,
	                                     .packages = 2,
	                                     .l3_domains = 12,
	                                     .kinds = {{.cores = 8, .smt = true}}};
	g_autoptr(GPtrArray) description = profile_describe(&large);
	const struct cpu *cpus = machine.cpus;

	assert_eq(description->len, 384);
	guest_start(description, (struct options){0});
	assert_eq(machine.cpu_count, 5);
	expect_eq(machine.sockets, 2);
	expect_that(cpus[4].id.apic_id, <, 0xff);
	expect_eq(cpus[0].id.core, cpus[1].id.core);
	expect_that(cpus[1].id.l3_domain, !=, cpus[2].id.l3_domain);
	expect_that(cpus[2].id.node, !=, cpus[3].id.node);
	expect_that(cpus[3].id.l3_domain, !=, cpus[4].id.l3_domain);
}

Test(sim_machine, apic_ids_that_cannot_fit_8_bits_need_x2apic)
{
	struct profile large = {.name = "large",
	                        .vendor = VENDOR_AMD,
	                        .family = 0x19,
	                        .l3_domains = 17,
	                        .kinds = {{.cores = 8, .smt = true}}};
	g_autoptr(GPtrArray) with = profile_describe(&large);
	g_autoptr(GError) error = NULL;

	large.no_x2apic = true;

	g_autoptr(GPtrArray) without = profile_describe(&large);

	cr_assert(description_subset(with, 272, NULL));
	expect_eq(identify(with->pdata[271]).apic_id, 271);
	cr_assert_not(description_subset(without, 272, &error));
	expect_part(error->message, "no x2APIC");
}

Test(sim_machine, each_core_type_boots)
{
	guest_boot("arrowlake", (struct options){0});
	assert_eq(machine.cpu_count, 4);
	expect_eq(machine.cpus[0].id.core_kind, 0x40000003);
	expect_eq(machine.cpus[2].id.core_kind, 0x20000003);
	expect_eq(machine.cpus[3].id.core_kind, 0x20000002);
}

static char *spoiled_dump(GRand *random, const char *name)
{
	g_autoptr(GPtrArray) description = profile_describe(profile_find(name));

	g_ptr_array_set_size(description, 3);
	for (unsigned i = 0; i < 12; i++) {
		const struct cpuid *cpuid = description->pdata[i % description->len];
		struct leaf *leaf = &g_array_index(cpuid->leaves, struct leaf,
		                                   g_rand_int_range(random, 1, cpuid->leaves->len));
		uint32_t *registers[] = {&leaf->eax, &leaf->ebx, &leaf->ecx, &leaf->edx};
		const uint32_t values[] = {0, UINT32_MAX, g_rand_int(random)};

		*registers[g_rand_int_range(random, 0, 4)] = values[g_rand_int_range(random, 0, 3)];
	}
	return print(description);
}

Test(sim_machine, a_dump_with_wild_values_is_refused_or_runs)
{
	static const char *const names[] = {"k10", "zen4", "haswell", "arrowlake"};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned started = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		g_autofree char *text = spoiled_dump(random, names[round % G_N_ELEMENTS(names)]);
		g_autoptr(GPtrArray) description = dump_parse(text, strlen(text), NULL);

		if (!description || !description_subset(description, 0, NULL))
			continue;
		guest_start(description, (struct options){.noisy = round & 4});
		for_each_cpu(cpu) {
			guest.cpu = cpu;
			guest_access(ACCESS_STORE, 0x4000);
		}
		started++;
	}
	expect_that(started, >, ROUNDS / 4);
}
