#include <stdio.h>

#include "tools/boot/kernel.h"
#include "tools/command.h"
#include "tools/each.h"
#include "tools/events/list.h"
#include "tools/files.h"

#define SUBJECTS "tests|profiles|faults|events"
enum subject {
	SUBJECT_TESTS,
	SUBJECT_PROFILES,
	SUBJECT_FAULTS,
	SUBJECT_EVENTS
};

static char *kernel_path, *cpu, *format;

static void list_tests(void)
{
	const struct kernel *kernel = kernel_load(kernel_path);

	if (!kernel->tests->len)
		die("%s holds no catalog of tests", kernel->path);
	for_each_element(struct test, test, kernel->tests)
		printf("%-30.*s %-11s  %.*s\n", (int)sizeof(test->name), test->name,
		       test->kind == TEST_CHECK ? "check" : "measurement", (int)sizeof(test->about),
		       test->about);
}

static void ask_simulator(const char *subject)
{
	g_autofree char *launcher = own_file("pmuscope-sim");
	g_autofree char *lower = g_ascii_strdown(subject, -1);
	g_autofree char *lines = output_of((const char *[]){launcher, "--list", lower, NULL});

	fputs(lines, stdout);
}

static void list_events(char **words)
{
	const bool as_json = choose("--format", format, "text|json");
	const struct event_machine machine = cpu ? event_machine_named(cpu) : event_machine_here();

	events_list(&machine, words, as_json);
}

COMMAND(list, .usage = "[tests|profiles|faults|events [WORD...]]", .most = ANY_NUMBER,
        .summary = "List the kernel's tests, the simulator's profiles or faults, or a CPU's events",
        .about = "An event is listed if its name or its description holds every WORD.",
        .flags = FLAGS(KERNEL_FLAG(&kernel_path),
                       TEXT_FLAG("cpu", &cpu, "PROFILE|DUMP|LOG",
                                 "whose events (default: this machine's)"),
                       TEXT_FLAG("sim", &cpu, "PROFILE|DUMP|LOG", "the same, as run spells it"),
                       EVENT_TABLES_FLAG,
                       TEXT_FLAG("format", &format, "text|json", "the form of a list of events")))
{
	const enum subject subject = choose("list", arguments->words[0], SUBJECTS);

	if (subject != SUBJECT_EVENTS && (arguments->count > 1 || cpu || format))
		die("only 'list events' takes further words, --cpu or --format");
	if (subject == SUBJECT_EVENTS)
		list_events(arguments->words + 1);
	else if (subject == SUBJECT_TESTS)
		list_tests();
	else
		ask_simulator(arguments->words[0]);
	return STATUS_OK;
}
