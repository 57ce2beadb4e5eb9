#include "kernel/display.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "arch/x86/clock/tsc.h"
#include "arch/x86/console/screen.h"
#include "lib/catalog.h"
#include "lib/record_fields.h"

#define MAIN_LATENCIES "nmi.self,nmi.cross,irq.*,smi.gaps,pmi.latency,soak.*,code.*"
#define MAX_LATENCIES 8
#define MAX_FAILURES 256
#define MAX_STEPS 16
#define MAX_WARNINGS 3
#define BAR_WIDTH 50
#define FOOTNOTE_ROWS 2

struct line {
	char text[320];
};

static struct {
	struct line cpu, system, status, footnote;
	struct field_text platform, test;
	enum colour status_colour, footnote_colour;
	uint64_t cpus, tests;
	unsigned passed, failed, skipped;
	const char *steps[MAX_STEPS];
	struct line failures[MAX_FAILURES], latencies[MAX_LATENCIES], warnings[MAX_WARNINGS];
	unsigned step_count, latency_count, warning_count;
} run;

static unsigned next_row, end_row;

PRINTF_LIKE(1) static struct line line_of(const char *format, ...)
{
	struct line line;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line.text, sizeof(line.text), format, arguments);
	va_end(arguments);
	return line;
}

/* Folds the text at blanks, into at least one row and at most so many. */
static void show(enum colour colour, unsigned most_rows, const char *text)
{
	for (unsigned row = 0; row < most_rows && next_row < end_row && (*text || !row); row++) {
		size_t length = strlen(text);

		if (length > screen_columns && row + 1 < most_rows) {
			length = screen_columns;
			while (length > screen_columns / 2 && text[length] != ' ')
				length--;
		}
		screen_write_row(next_row, colour, text, length);
		next_row++;
		text += length + strspn(text + length, " ");
	}
}

static void show_progress(void)
{
	const unsigned done = run.passed + run.failed + run.skipped;
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '.', BAR_WIDTH);
	memset(bar, '#', BAR_WIDTH * min_u64(done, run.tests) / run.tests);
	if (done < run.tests)
		show(GREY, 1, line_of("[%s] %u of %" PRIu64, bar, done, run.tests).text);
	show(run.failed ? RED : GREEN, 1,
	     line_of("%u passed, %u failed, %u skipped", run.passed, run.failed, run.skipped).text);
}

static void show_failed_names(unsigned count)
{
	struct line names = line_of("FAIL");

	for (unsigned i = 0; i < count; i++) {
		const char *name = run.failures[i].text + strlen("FAIL ");
		const size_t length = strcspn(name, ":");

		if (strlen(names.text) + 1 + length > screen_columns) {
			show(RED, 1, names.text);
			names = line_of("FAIL");
		}
		names = line_of("%s %.*s", names.text, (int)length, name);
	}
	show(RED, 1, names.text);
}

/* Reasons give way, so that every failure is at least named. */
static void show_failures(void)
{
	const unsigned count = min_u64(run.failed, MAX_FAILURES);
	const unsigned rows = end_row - next_row;
	const unsigned spare = rows - min_u64(rows, run.latency_count + 2);

	if (count > rows) {
		show_failed_names(count);
		return;
	}
	for (unsigned i = 0; i < count; i++)
		show(RED, max_u64(spare / count, 1), run.failures[i].text);
}

static void show_results(void)
{
	show_progress();
	show_failures();
	if (run.latency_count) {
		show(GREY, 1, "");
		show(WHITE, 1,
		     line_of("%-24s %12s %12s %12s",
		             tsc_rate.hz ? "Latency, in ns" : "Latency, in ticks", "median", "p99",
		             "max")
		             .text);
	}
	for (unsigned i = 0; i < run.latency_count; i++)
		show(GREY, 1, run.latencies[i].text);
}

static const char *caveat(void)
{
	const bool is_real = strcmp(run.platform.text, "hardware") == 0 ||
	                     strcmp(run.platform.text, "hypervisor") == 0;

	return is_real ? "" : " Its timings mean nothing about a real CPU.";
}

static void redraw(void)
{
	next_row = 0;
	end_row = screen_rows - min_u64(screen_rows, FOOTNOTE_ROWS);
	show(WHITE, 1, "pmuscope " VERSION);
	if (run.cpus) {
		show(GREY, 1, line_of("%s; CPUs: %" PRIu64, run.cpu.text, run.cpus).text);
		show(GREY, 1, run.system.text);
		show(GREY, 1, line_of("Platform: %s.%s", run.platform.text, caveat()).text);
	}
	show(GREY, 1, "");
	for (unsigned i = 0; i < run.step_count && !run.tests; i++)
		show(GREY, 1, line_of("Starting: %s", run.steps[i]).text);
	show(run.status_colour, 4, run.status.text);
	if (run.tests)
		show_results();
	show(GREY, 1, "");
	for (unsigned i = 0; i < min_u64(run.warning_count, MAX_WARNINGS); i++)
		show(YELLOW, 2, run.warnings[i].text);
	if (run.warning_count > MAX_WARNINGS)
		show(YELLOW, 1,
		     line_of("The log has %u more warnings.", run.warning_count - MAX_WARNINGS)
		             .text);
	end_row = screen_rows;
	show(run.footnote_colour, FOOTNOTE_ROWS, run.footnote.text);
	while (next_row < end_row)
		show(GREY, 1, "");
}

static void set_status(enum colour colour, struct line status)
{
	run.status_colour = colour;
	run.status = status;
	redraw();
}

static void take_machine(const struct record *record)
{
	if (*record_field(record, "platform").text) {
		run.platform = record_field(record, "platform");
		run.cpu = line_of("%s", record_field(record, "cpu").text);
	}
	if (*record_field(record, "boot").text)
		run.system =
		        line_of("%s; %s boot; firmware %s", record_field(record, "system").text,
		                record_field(record, "boot").text,
		                record_field(record, "firmware_version").text);
	run.cpus = record_field_number(record, "cpus_online") ?: run.cpus;
}

static uint64_t time_of(const struct record *record, const char *key)
{
	const uint64_t ticks = record_field_number(record, key);

	return tsc_rate.hz ? scale_u64(ticks, 1000 * SECOND, tsc_rate.hz) : ticks;
}

/* The first case of each name stands for the rest. */
static void take_measure(const struct record *record)
{
	const struct field_text name = record_field(record, "name");
	const struct line start = line_of("%-24s ", name.text);

	for (unsigned i = 0; i < run.latency_count; i++)
		if (strncmp(run.latencies[i].text, start.text, strlen(start.text)) == 0)
			return;
	if (run.latency_count == MAX_LATENCIES || !catalog_selects(MAIN_LATENCIES, name.text) ||
	    strcmp(record_field(record, "unit").text, "tsc") != 0 ||
	    !record_field_number(record, "count"))
		return;
	run.latencies[run.latency_count] =
	        line_of("%s%12" PRIu64 " %12" PRIu64 " %12" PRIu64, start.text,
	                time_of(record, "p50"), time_of(record, "p99"), time_of(record, "max"));
	run.latency_count++;
}

static void take_result(const struct record *record)
{
	const struct field_text verdict = record_field(record, "verdict");

	if (strcmp(verdict.text, "pass") == 0) {
		run.passed++;
	} else if (strcmp(verdict.text, "skip") == 0) {
		run.skipped++;
	} else {
		if (run.failed < MAX_FAILURES)
			run.failures[run.failed] = line_of("FAIL %s: %s", run.test.text,
			                                   record_field(record, "reason").text);
		run.failed++;
	}
}

static void take_note(const struct record *record)
{
	if (strcmp(record_field(record, "kind").text, "warning") != 0)
		return;
	if (run.warning_count < MAX_WARNINGS)
		run.warnings[run.warning_count] =
		        line_of("Warning: %s", record_field(record, "text").text);
	run.warning_count++;
}

static void take_plan(const struct record *record)
{
	run.tests = record_field_number(record, "tests");
}

static void take_start(const struct record *record)
{
	run.test = record_field(record, "name");
	set_status(WHITE, line_of("Running %s", run.test.text));
}

static void take_progress(const struct record *record)
{
	set_status(WHITE, line_of("Running %s: %" PRIu64 " of %" PRIu64 " s", run.test.text,
	                          record_field_number(record, "done_ms") / 1000,
	                          record_field_number(record, "total_ms") / 1000));
}

static void take_error(const struct record *record)
{
	set_status(RED, line_of("The options are refused: %s", record_field(record, "text").text));
}

static void take_panic(const struct record *record)
{
	set_status(RED, line_of("Stopped in %s: %s", *run.test.text ? run.test.text : "start-up",
	                        record_field(record, "text").text));
}

static void take_end(const struct record *record)
{
	(void)record;
	if (run.status_colour != RED)
		set_status(WHITE, line_of("Finished."));
}

void display_record(const struct record *record)
{
	static const struct {
		const char *type;
		void (*take)(const struct record *record);
	} takers[] = {
	        {"machine", take_machine},   {"measure", take_measure}, {"result", take_result},
	        {"note", take_note},         {"plan", take_plan},       {"start", take_start},
	        {"progress", take_progress}, {"error", take_error},     {"panic", take_panic},
	        {"end", take_end},
	};

	for (size_t i = 0; screen_rows && i < ARRAY_SIZE(takers); i++)
		if (record_is(record, takers[i].type))
			takers[i].take(record);
}

void display_step(const char *name)
{
	if (!screen_rows || run.step_count == MAX_STEPS)
		return;
	run.steps[run.step_count] = name;
	run.step_count++;
	redraw();
}

void display_footnote(bool good, const char *text)
{
	run.footnote_colour = good ? WHITE : YELLOW;
	run.footnote = line_of("%s", text);
	redraw();
}
