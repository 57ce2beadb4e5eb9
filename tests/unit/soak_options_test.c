/* Times, msr=, the named switches, and tests that run only when named. */
#include "lib/catalog.h"
#include "lib/options.h"
#include "tests/unit/branch_cpus.h"
#include "tests/unit/expect.h"

static struct options options;
static struct error error;

Test(times, take_each_unit_and_a_fraction)
{
	static const struct {
		const char *line;
		uint64_t ns;
	} cases[] = {
	        {"duration=250", 250000000},        {"duration=0x10", 16000000},
	        {"duration=1500ns", 1500},          {"duration=7US", 7000},
	        {"duration=7ms", 7000000},          {"duration=0.25s", 250000000},
	        {"duration=10m", 600000000000},     {"duration=1.5h", 5400000000000},
	        {"duration=168h", 604800000000000}, {"duration=7d", 604800000000000},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_assert(options_parse(&options, cases[i].line, &error), "%s", error.text);
		expect_eq(options.duration_ns, cases[i].ns, "%s", cases[i].line);
	}
}

Test(times, and_msr_lists_are_refused_by_name)
{
	static const char *const lines[] = {
	        "duration=0s",        "duration=169h",
	        "duration=604800001", "duration=18446744073709552s",
	        "duration=-1s",       "duration=5x",
	        "duration=1.5",       "duration=18446744073710",
	        "threshold=10",       "threshold=us",
	        "interval=1us",       "msr=0x1a4",
	        "msr=0x1a4:",         "msr=1a4:1",
	        "msr=0x1a4:1/",       "msr=0x100000000:1",
	        "msr=0x1a4:1/1/1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		cr_expect_not(options_parse(&options, lines[i], &error), "accepted %s", lines[i]);
		expect_part(error.text, lines[i]);
	}
}

Test(msr, lists_add_up_in_order)
{
	const struct msr_change *items = options.msr_changes.items;

	cr_assert(options_parse(&options, "msr=0x1A4:0xff/5,0xc0011029:2 msr=16:0", &error));
	assert_eq(options.msr_changes.count, 3);
	expect_eq(items[0].value, 5);
	expect_eq(items[0].mask, 5);
	expect_eq(items[1].msr, 0xc0011029);
	expect_eq(items[1].mask, UINT64_MAX);
	expect_eq(items[2].msr, 16);
}

static const char *change_of(struct test_cpu cpu, enum tuning tuning, bool on,
                             struct msr_change *change)
{
	return tuning_change(tuning, on, &(struct cpuid_source){test_cpu_query, &cpu}, change);
}

Test(tunings, follow_the_model)
{
	struct msr_change change;

	cr_assert_null(change_of(SKYLAKE, TUNING_PREFETCH, false, &change));
	expect_eq(change.value, 0xf);
	cr_assert_null(change_of(GOLDMONT, TUNING_PREFETCH, false, &change));
	expect_eq(change.value, 0x5);
	cr_assert_null(change_of(HASWELL, TUNING_C1E, false, &change));
	expect_eq(change.msr, 0x1fc);
	expect_eq(change.mask, 2);
	expect_eq(change.value, 0);
	expect_part(change_of(CORE2, TUNING_C1E, false, &change), "no known switch");
}

Test(catalog, only_a_glob_that_spells_the_area_selects_a_soak)
{
	static const struct test soak = {.name = "soak.timer", .named_only = true};
	static const char *const naming[] = {"soak.timer", "SOAK.*", "soak*", "soak.timer,*",
	                                     "-nmi.*,soak.t*"};
	static const char *const others[] = {"*", "-nmi.*", "*.timer", "s*", "soak.*,-*.timer"};

	for (size_t i = 0; i < ARRAY_SIZE(naming); i++)
		cr_expect(catalog_selects_test(naming[i], &soak), "%s leaves it out", naming[i]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		cr_expect_not(catalog_selects_test(others[i], &soak), "%s selects it", others[i]);
}
