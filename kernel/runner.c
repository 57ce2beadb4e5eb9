#include "kernel/runner.h"

#include <inttypes.h>
#include <stdlib.h>

#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/attempt.h"
#include "kernel/fault_text.h"
#include "kernel/option_effects.h"
#include "kernel/test.h"
#include "nmi/nmi.h"
#include "pmu/event.h"

#define MAX_TESTS 512

extern const struct test catalog_start[], catalog_end[];

struct cpuset selected_cpus;
const struct test *running_test;

enum result {
	PASSED,
	FAILED,
	SKIPPED,
	RESULTS
};

static const struct cpuset boot_cpu_alone = {{BIT(0)}};
static struct test tests[MAX_TESTS];
static const struct test *planned[MAX_TESTS];
static size_t test_count, planned_count;
static unsigned totals[RESULTS];
static uint64_t planted_nmis;

static bool is_first_of_its_type(unsigned cpu)
{
	for_each_cpu(other, &selected_cpus)
		if (cpu_by_number(other)->topology.core_type ==
		    cpu_by_number(cpu)->topology.core_type)
			return false;
	return true;
}

static bool select_cpus(struct error *error)
{
	char online[96];

	if (options.cpus != CPUS_LIST) {
		for_each_cpu(cpu, &online_cpus)
			if (options.cpus == CPUS_ALL || is_first_of_its_type(cpu))
				cpuset_add(&selected_cpus, cpu);
		return true;
	}
	selected_cpus = options.cpu_list;
	for_each_cpu(cpu, &selected_cpus)
		if (!cpuset_has(&online_cpus, cpu))
			return refuse(error, "cpus: CPU %u is not online; those online are %s", cpu,
			              cpuset_format(&online_cpus, online, sizeof(online)));
	return true;
}

static int compare_tests(const void *left, const void *right)
{
	return catalog_compare(*(const struct test *const *)left,
	                       *(const struct test *const *)right);
}

static bool is_asked_for(const struct test *test)
{
	return test->stage && test->stage->is_asked_for();
}

static bool is_wanted(const struct test *test, bool stages_alone)
{
	if (is_asked_for(test))
		return true;
	if (options.tests)
		return catalog_selects_test(options.tests, test);
	return !stages_alone && !test->on_request && !test->named_only;
}

struct planning {
	const struct stage *stage;
	struct error *error;
	bool accepted;
};

static void call_plan(void *argument)
{
	struct planning *planning = argument;

	planning->accepted = planning->stage->plan(planning->error);
}

/* Planning tries events out on the hardware, so it can fault. */
static bool plan_stage(const struct stage *stage, struct error *error)
{
	struct planning planning = {.stage = stage, .error = error};
	struct fault fault;

	if (!fault_protect(call_plan, &planning, &fault))
		return refuse(error, "while trying the options: %s", fault_describe(&fault).text);
	return planning.accepted;
}

void runner_add_test(const struct test *test)
{
	if (test_count < MAX_TESTS)
		tests[test_count++] = *test;
}

bool runner_plan(struct error *error)
{
	const size_t built_in =
	        ((uintptr_t)catalog_end - (uintptr_t)catalog_start) / sizeof(struct test);
	bool stages_alone = false;

	if (!select_cpus(error))
		return false;
	for (const struct test *test = catalog_start; test < catalog_start + built_in; test++) {
		runner_add_test(test);
		if (test->stage && !plan_stage(test->stage, error))
			return false;
	}
	if (options.tests && !catalog_check_globs(tests, test_count, options.tests, error))
		return false;
	for (size_t i = 0; i < test_count; i++)
		stages_alone |= is_asked_for(&tests[i]);
	for (size_t i = 0; i < test_count; i++)
		if (is_wanted(&tests[i], stages_alone))
			planned[planned_count++] = &tests[i];
	qsort(planned, planned_count, sizeof(const struct test *), compare_tests);
	return true;
}

static struct nmi_counts machine_nmi_counts(void)
{
	struct nmi_counts sum = nmi_counts_of(0);

	for_each_cpu(cpu, &online_cpus) {
		const struct nmi_counts counts = cpu ? nmi_counts_of(cpu) : (struct nmi_counts){0};

		sum.delivered += counts.delivered;
		sum.sample += counts.sample;
		sum.late += counts.late;
		sum.unknown += counts.unknown;
		sum.storms += counts.storms;
	}
	return sum;
}

static void run_body(void *argument)
{
	const struct test *test = argument;
	const char *why_not = test->needs ? test->needs() : NULL;

	if (why_not) {
		verdict_skip(why_not);
		return;
	}
	verdict.judged = false;
	test->run();
	if (test->kind == TEST_CHECK && !verdict.judged)
		verdict_skip("it judged nothing on this machine");
	else
		verdict.completions++;
}

static void run_on(unsigned cpu, void (*function)(void *), const void *argument)
{
	struct fault fault;

	if (!cpu_call(cpu, function, (void *)argument, &fault) && fault.kind != FAULT_CANCELLED)
		verdict_fail(fault_describe(&fault).text);
}

static void clean_up_here(void *argument)
{
	(void)argument;
	nmi_reset();
	pmu_quiesce();
	nmi_settle();
}

static void clean_up(void)
{
	watchdog_start();
	cpu_call_cancel_all();
	idt_use_nmi_stack(true);
	idt_set_stub(VECTOR_INVALID_OPCODE, NULL);
	trap_set_handler(VECTOR_DEBUG, NULL);
	event_close_all();
	cpuset_add(&called_cpus, 0);
	for_each_cpu(cpu, &called_cpus)
		if (cpuset_has(&online_cpus, cpu))
			run_on(cpu, clean_up_here, NULL);
	called_cpus = (struct cpuset){0};
	memory_return_all();
}

static void report_disturbances(struct nmi_counts before, uint64_t strays_before)
{
	const struct nmi_counts after = machine_nmi_counts();
	const uint64_t strays = ONCE(apic_stray_interrupts) - strays_before;

	planted_nmis += verdict.planted_nmis;
	if (after.storms > before.storms)
		verdict_fail("unknown NMIs came without end, so their sources were masked");
	if (after.unknown > before.unknown + verdict.planted_nmis)
		report_note("warning", "%" PRIu64 " unknown NMIs arrived",
		            after.unknown - before.unknown - verdict.planted_nmis);
	if (strays)
		report_note("warning", "%" PRIu64 " stray interrupts arrived", strays);
}

static enum result result_of_verdict(void)
{
	if (verdict.failures)
		return FAILED;
	return verdict.completions && !verdict.incomplete ? PASSED : SKIPPED;
}

static void report_result(const struct test *test, enum result result)
{
	static const char *const names[RESULTS] = {"pass", "fail", "skip"};
	struct record *record = report_begin("result");

	if (result == PASSED && verdict.skips)
		report_note("observation", "skipped on %u of the CPUs: %s", verdict.skips,
		            verdict.reason);
	record_text(record, "name", test->name);
	record_text(record, "verdict", names[result]);
	if (result != PASSED)
		record_text(record, "reason", verdict.reason);
	report_send(record);
	totals[result]++;
}

static void run_test(const struct test *test)
{
	const struct nmi_counts nmis = machine_nmi_counts();
	const uint64_t strays = ONCE(apic_stray_interrupts);
	struct record *record = report_begin("start");

	record_text(record, "name", test->name);
	record_text(record, "kind", test->kind == TEST_CHECK ? "check" : "measurement");
	report_send(record);
	running_test = test;
	report_set_test(test->name);
	verdict = (struct verdict){0};
	for_each_cpu(cpu, test->scope == ON_BOOT_CPU ? &boot_cpu_alone : &selected_cpus) {
		struct attempt attempt = {0};

		do {
			attempt_begin(&attempt);
			run_on(cpu, run_body, test);
			clean_up();
		} while (attempt_again(&attempt, test));
	}
	report_disturbances(nmis, strays);
	verdict_report_failures();
	report_result(test, result_of_verdict());
	option_effects_note_test(test, result_of_verdict() == SKIPPED);
	report_set_test(NULL);
}

void runner_run(void)
{
	struct record *record = report_begin("plan");

	record_number(record, "tests", planned_count);
	report_send(record);
	for (size_t i = 0; i < planned_count; i++)
		run_test(planned[i]);
	option_effects_report_late();
}

void runner_report_end(void)
{
	const struct nmi_counts nmis = machine_nmi_counts();
	struct record *record = report_begin("end");

	record_number(record, "passed", totals[PASSED]);
	record_number(record, "failed", totals[FAILED]);
	record_number(record, "skipped", totals[SKIPPED]);
	record_number(record, "nmis", nmis.delivered);
	record_number(record, "nmis_sample", nmis.sample);
	record_number(record, "nmis_late", nmis.late);
	record_number(record, "nmis_unknown", nmis.unknown);
	record_number(record, "nmis_planted", planted_nmis);
	report_send(record);
}
