#include "kernel/test.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "arch/x86/cpu/trap.h"
#include "arch/x86/memory/memory.h"

#define MAX_FAILURE_NOTES 8

struct message {
	char text[sizeof(verdict.reason)];
};

struct verdict verdict;

static struct message failures[MAX_FAILURE_NOTES];

#define FORMAT_MESSAGE(format, name_the_cpu)                                                      \
	({                                                                                        \
		va_list arguments;                                                                \
		va_start(arguments, format);                                                      \
		const struct message formatted = format_message(format, arguments, name_the_cpu); \
		va_end(arguments);                                                                \
		formatted;                                                                        \
	})

__attribute__((format(printf, 1, 0))) static struct message
format_message(const char *format, va_list arguments, bool name_the_cpu)
{
	struct message message;
	int used = 0;

	if (name_the_cpu)
		used = snprintf(message.text, sizeof(message.text), "CPU %u: ", this_cpu_number());
	vsnprintf(message.text + used, sizeof(message.text) - used, format, arguments);
	return message;
}

void verdict_fail(const char *text)
{
	if (!verdict.failures)
		strlcpy(verdict.reason, text, sizeof(verdict.reason));
	if (verdict.failures < MAX_FAILURE_NOTES)
		strlcpy(failures[verdict.failures].text, text, sizeof(failures[0].text));
	verdict.failures++;
}

const char *verdict_failure(unsigned index)
{
	return index < MAX_FAILURE_NOTES ? failures[index].text : "one of many";
}

void verdict_report_failures(void)
{
	for (unsigned i = 1; i < verdict.failures && i < MAX_FAILURE_NOTES; i++)
		report_note("failure", "%s", failures[i].text);
}

void test_fail(const char *format, ...)
{
	verdict_fail(FORMAT_MESSAGE(format, true).text);
}

void test_end(void)
{
	fault_pass_on(&(struct fault){.kind = FAULT_CANCELLED, .cpu = this_cpu_number()});
}

void verdict_skip(const char *reason)
{
	if (!verdict.skips && !verdict.failures)
		strlcpy(verdict.reason, reason, sizeof(verdict.reason));
	verdict.skips++;
}

void test_skip(const char *format, ...)
{
	const struct message message = FORMAT_MESSAGE(format, false);

	verdict_skip(message.text);
	test_end();
}

/* A note says which CPU speaks only where several run the test. */
static bool has_several_cpus(void)
{
	return cpuset_count(&selected_cpus) > 1;
}

void test_observe(const char *format, ...)
{
	const struct message message = FORMAT_MESSAGE(format, has_several_cpus());

	report_note("observation", "%s", message.text);
}

void test_erratum(const char *id, const char *format, ...)
{
	const struct message message = FORMAT_MESSAGE(format, has_several_cpus());

	report_note("erratum", "%s: %s", id, message.text);
}

void test_claims_any_nmi(void)
{
	verdict.claims_any_nmi = true;
}

void test_planted_nmis(uint64_t count)
{
	verdict.planted_nmis += count;
}

void *test_memory(size_t size)
{
	void *memory = memory_borrow(size);

	if (!memory)
		test_skip("needs %" PRIu64 " MiB of free memory in one piece",
		          align_up(size, MIB) / MIB);
	return memory;
}

const struct cpuset *test_usable_cpus(void)
{
	return options.cpus == CPUS_LIST ? &selected_cpus : &online_cpus;
}
