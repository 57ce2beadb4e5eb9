#include "profile/topdown.h"

#include <stdio.h>

#include "arch/x86/console/console.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"
#include "pmu/counters/topdown.h"
#include "pmu/pmu.h"
#include "profile/code/call.h"
#include "profile/workload.h"

#define STEPS 100                         /* in each pass, without duration= */
#define LONGEST_ROUND (100 * MILLISECOND) /* of each pass */

struct subject {
	const char *name;
	struct workload workload;
	uint64_t time; /* of a pass, in microseconds; 0 for a number of steps */
};

static bool is_wanted;

static void work(void *argument)
{
	struct subject *subject = argument;
	const uint64_t deadline = tsc_now() + tsc_ticks(subject->time);

	for (uint64_t steps = 0; subject->time ? tsc_now() < deadline : steps < STEPS;) {
		steps += workload_step(&subject->workload);
		watchdog_feed();
	}
}

static void report_metric(const struct subject *subject, const struct topdown_shares *shares,
                          enum topdown_metric metric)
{
	if (!(shares->known & BIT(metric)))
		return;

	struct record *row = report_row("topdown");

	record_text(row, "name", subject->name);
	record_text(row, "metric", topdown_names[metric]);
	record_number(row, "level", topdown_level(metric));
	record_ratio(row, "percent", 100 * (uint64_t)shares->of[metric], TOPDOWN_WHOLE);
	record_text(row, "pmu", pmu_core_of(this_cpu_number())->name);
	record_number(row, "cpu", this_cpu_number());
	report_send(row);
}

static void analyse(struct subject *subject)
{
	const uint64_t total = options.duration_ns / 1000;
	struct topdown topdown;
	struct error error;
	uint64_t done = 0;

	REQUIRE(topdown_begin(&topdown, &error), "%s", error.text);
	work(subject); /* so that the first pass finds the caches as the others do */
	do {
		if (done)
			report_progress(done, total);
		console_drain();
		subject->time = min_u64(total - done, LONGEST_ROUND);
		REQUIRE(topdown_round(&topdown, work, subject, &error), "%s", error.text);
		done += subject->time;
	} while (done < total);

	const struct topdown_shares shares = topdown_result(&topdown);

	for (enum topdown_metric parent = 0; parent < TOPDOWN_PARENTS; parent++)
		for (enum topdown_metric metric = parent; metric < TOPDOWN_SMT_CONTENTION;
		     metric += TOPDOWN_PARENTS)
			report_metric(subject, &shares, metric);
	report_metric(subject, &shares, TOPDOWN_SMT_CONTENTION);
}

static void analyse_benchmark(void *argument)
{
	const struct code_benchmark *benchmark = argument;
	struct subject subject = {.name = benchmark->name};

	workload_open_benchmark(&subject.workload, benchmark);
	analyse(&subject);
}

/* Those that workload= or tests= names; else all. Returns whether there was one. */
static bool analyse_benchmarks(void)
{
	bool any = false;

	for (size_t i = 0; user_code.header && i < user_code.header->benchmark_count; i++) {
		const struct code_benchmark *benchmark = &user_code.benchmarks[i];

		if (options.workload_name
		            ? benchmark != code_module_find(&user_code, options.workload_name)
		            : !catalog_selects(options.tests ?: "*",
		                               code_benchmark_test(benchmark).name))
			continue;
		code_protect(benchmark, analyse_benchmark, (void *)benchmark);
		any = true;
	}
	return any;
}

static const char *can_analyse(void)
{
	static struct error error;
	struct topdown topdown;

	if (!is_wanted)
		return "give events=topdown to analyse a workload or code of your own";
	return topdown_begin(&topdown, &error) ? NULL : error.text;
}

static void try_here(void *why_not)
{
	*(const char **)why_not = can_analyse();
}

/* Where the machine has no PMU at all the test is skipped, as it is for other events. */
static bool check_cpus(struct error *error)
{
	const char *why_not = NULL;
	struct fault ignored;

	for_each_cpu(cpu, &selected_cpus)
		if (!first_pmu || (cpu_call(cpu, try_here, &why_not, &ignored) && !why_not))
			return true;
	return refuse(error, "event 'topdown': %s", why_not ?: "no CPU answers");
}

void topdown_take_from_events(void)
{
	static char others[OPTIONS_MAX_EVENTS_LENGTH + 1];
	size_t used = 0;
	unsigned depth = 0; /* of braces */

	if (is_wanted)
		return;
	for (const char *text = options.events; text && *text;) {
		const size_t length = event_text_length(text);
		const bool is_topdown = length == strlen("topdown") &&
		                        !strncasecmp(text, "topdown", length) && !depth;
		const size_t with_end = length + (text[length] != '\0');

		depth += (text[length] == '{') - (text[length] == '}');
		is_wanted |= is_topdown;
		if (!is_topdown)
			used += (size_t)snprintf(others + used, sizeof(others) - used, "%.*s",
			                         (int)with_end, text);
		text += with_end;
	}
	if (!is_wanted)
		return;
	if (used && others[used - 1] == ',')
		others[--used] = '\0';
	options.events = used ? others : NULL;
}

static bool plan(struct error *error)
{
	topdown_take_from_events();
	return !is_wanted || check_cpus(error);
}

static bool is_asked_for(void)
{
	return is_wanted;
}

static const struct stage stage = {.plan = plan, .is_asked_for = is_asked_for};

MEASUREMENT(user_topdown, .name = "pmc.topdown", .stage = &stage, .needs = can_analyse,
            .on_request = true,
            .about = "Top-down levels 1 and 2 of a workload or your own code, for events=topdown")
{
	struct subject subject = {.name = workload_names[options.workload]};

	if (analyse_benchmarks())
		return;
	workload_open(&subject.workload, options.workload);
	analyse(&subject);
}
