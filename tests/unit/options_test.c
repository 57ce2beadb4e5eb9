/* The kernel's command line, with its CPU lists, console addresses and test globs. */
#include "lib/number.h"
#include "lib/options.h"

#include <ctype.h>
#include <stdio.h>

#include "lib/catalog.h"
#include "lib/random.h"
#include "tests/unit/expect.h"

static struct options options;
static struct error error;

static const char *const good_words[] = {
        "tests=nmi.*,-nmi.cross",
        "samples=0x10",
        "cpus=0-3,8",
        "pairs=all",
        "targets=hlt,mwait",
        "mwait=0x20",
        "events=cycles",
        "workload=chase",
        "duration=50",
        "raw=on",
        "pace=960",
        "console=mmio:0x4000001000,stride=4,baud=9600,clock=48000000",
        "apic=x2apic",
        "end=halt",
};

static void expect_good_words_applied(void)
{
	char list[16];

	assert_eq(strcasecmp(options.tests, "nmi.*,-nmi.cross"), 0);
	assert_eq(options.samples, 16);
	assert_eq(options.duration_ns, 50000000);
	assert_eq(options.pace, 960);
	assert_eq(options.cpus, CPUS_LIST);
	assert_text(cpuset_format(&options.cpu_list, list, sizeof(list)), "0-3,8");
	assert_eq(options.pairs, PAIRS_ALL);
	assert_eq(options.end, END_HALT);
	cr_assert(options.raw);
	assert_eq(options.targets, BIT(TARGET_HLT) | BIT(TARGET_MWAIT));
	assert_eq(options.mwait_hint, 0x20);
	assert_eq(options.apic, APIC_X2APIC);
	assert_eq(options.workload, WORKLOAD_CHASE);
	assert_eq(options.console.kind, CONSOLE_MMIO);
	assert_eq(options.console.address, 0x4000001000);
	assert_eq(options.console.stride, 4);
	assert_eq(options.console.baud, 9600);
}

/* Every good word, in a random rotation, letter case and spacing. */
static void write_good_line(char *line, uint64_t *seed)
{
	const size_t first = random_below(seed, ARRAY_SIZE(good_words));

	for (size_t i = 0; i < ARRAY_SIZE(good_words); i++) {
		for (const char *c = good_words[(first + i) % ARRAY_SIZE(good_words)]; *c; c++)
			*line++ = (char)(random_below(seed, 2) ? toupper(*c) : *c);
		for (uint64_t blanks = 1 + random_below(seed, 3); blanks; blanks--)
			*line++ = " \t\r\n"[random_below(seed, 4)];
	}
	*line = '\0';
}

Test(options, defaults_run_everything_and_power_off)
{
	cr_assert(options_parse(&options, "", &error));
	cr_expect(!options.tests);
	cr_expect(!options.samples);
	expect_eq(options.cpus, CPUS_PER_TYPE);
	expect_eq(options.end, END_POWEROFF);
	expect_eq(options.console.kind, CONSOLE_AUTO);
}

Test(options, order_case_and_spacing_do_not_matter)
{
	char line[OPTIONS_MAX_LENGTH];

	for (uint64_t seed = 0, round = 0; round < 200; round++) {
		write_good_line(line, &seed);
		cr_assert(options_parse(&options, line, &error), "%s", error.text);
		expect_good_words_applied();
	}
}

Test(options, a_damaged_line_is_refused_with_words_or_stays_in_range)
{
	char line[OPTIONS_MAX_LENGTH];

	for (uint64_t seed = 0, round = 0; round < 5000; round++) {
		write_good_line(line, &seed);
		const size_t length = strlen(line);

		line[random_below(&seed, length)] = "09fx=,-: \xff"[random_below(&seed, 11)];
		error.text[0] = '\0';
		cr_assert(options_parse(&options, line, &error) || error.text[0]);
		assert_that(options.samples, <=, OPTIONS_MAX_SAMPLES);
		assert_that(options.mwait_hint, <=, 0xff);
		cr_assert(options.console.stride);
		assert_that(options.console.stride, <=, 4);
	}
}

Test(options, a_refusal_names_the_cause)
{
	static const char *const cases[][2] = {
	        {"sample=5", "unknown option 'sample'"},
	        {"samples", "needs a value"},
	        {"samples=0", "from 1 to 1000000"},
	        {"samples=1000001", "from 1 to 1000000"},
	        {"samples=-1", "samples=-1"},
	        {"events=cycles period=9223372036854775808", "to 9223372036854775807"},
	        {"events=cycles period=99999999999999999999", "to 9223372036854775807"},
	        {"period=5", "needs events="},
	        {"cpus=4096", "cpus=4096"},
	        {"cpus=3-1", "cpus=3-1"},
	        {"cpus=1,", "cpus=1,"},
	        {"tests=", "tests="},
	        {"tests=nmi.self tests=irq.ipi", "tests= is given twice"},
	        {"events=cycles events=instructions", "events= is given twice"},
	        {"targets=hlt,", "spin|hlt|mwait"},
	        {"console=com5", "com1 to com4"},
	        {"console=io:0x10000", "io:ADDRESS"},
	        {"console=com1,stride=3", "1, 2 or 4"},
	        {"console=com1,baud=921600", "cannot give that baud rate"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_expect_not(options_parse(&options, cases[i][0], &error), "%s", cases[i][0]);
		expect_part(error.text, cases[i][1]);
	}
}

Test(options, the_console_is_set_even_after_a_bad_option)
{
	cr_expect_not(options_parse(&options, "sample test console=com2,9600", &error));
	expect_part(error.text, "'sample'");
	expect_eq(options.console.address, 0x2f8);
	expect_eq(options.console.baud, 9600);
}

Test(cpuset, a_list_reads_back_as_it_was_written)
{
	static char list[5 * MAX_CPUS];

	for (uint64_t seed = 0, round = 0; round < 100; round++) {
		struct cpuset set = {0};
		struct cpuset again;

		cpuset_add(&set, random_below(&seed, MAX_CPUS));
		for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
			if (random_below(&seed, 100) < round)
				cpuset_add(&set, cpu);
		cr_assert(cpuset_parse(&again, cpuset_format(&set, list, sizeof(list))));
		assert_bytes(&again, &set, sizeof(set));
	}
}

Test(cpuset, a_list_that_does_not_fit_says_so)
{
	struct cpuset set;
	char list[16];

	cr_assert(cpuset_parse(&set, "1000-1001,2000,3000,4095"));
	expect_eq(cpuset_count(&set), 5);
	expect_text(cpuset_format(&set, list, sizeof(list)), "1000-1001...");
}

Test(catalog, the_last_matching_glob_decides)
{
	cr_expect(catalog_selects("nmi.*,ibs.*", "ibs.op.rip"));
	cr_expect(catalog_selects("NMI.SELF", "nmi.self"));
	cr_expect_not(catalog_selects("nmi.*", "pmi.skid"));
	cr_expect_not(catalog_selects("nmi.*,-nmi.cross", "nmi.cross"));
	cr_expect(catalog_selects("-nmi.*,nmi.self", "nmi.self"));
	cr_expect(catalog_selects("-nmi.*", "pmi.skid"));
}

Test(catalog, a_glob_that_matches_nothing_is_named)
{
	const struct test tests[] = {{.name = "nmi.self"}, {.name = "irq.ipi"}};

	cr_expect(catalog_check_globs(tests, 2, "irq.*,-nmi.s???", &error));
	cr_expect_not(catalog_check_globs(tests, 2, "irq.*,nmi.slef", &error));
	expect_part(error.text, "'nmi.slef'");
	cr_expect(catalog_check_globs(tests, 2, NULL, &error));
	cr_expect_not(catalog_check_globs(tests, 2, "nmi.self,-nmi.*", &error));
	expect_part(error.text, "leaves no test");
	expect_that(catalog_compare(&tests[0], &tests[1]), <, 0);
}

Test(options, a_size_takes_the_usual_suffixes)
{
	static const char *const same[] = {"2097152", "0x200000", "2048k", "2M", "2MB", "2MiB"};
	static const char *const refused[] = {"", "M", "2T", "2MM", "1.5M", "-1", "99999999999G"};
	uint64_t size;

	for (size_t i = 0; i < ARRAY_SIZE(same); i++) {
		cr_expect(size_parse(same[i], &size), "%s is refused", same[i]);
		expect_eq(size, 2 * MIB, "%s", same[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		cr_expect_not(size_parse(refused[i], &size), "'%s' is taken", refused[i]);
}
