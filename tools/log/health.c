#include "tools/log/health.h"

#define MOST_NAMED 20

bool run_is_complete(const struct run *run)
{
	return run->begin && run->end && !run->panic && !run->gaps->len &&
	       !run->verdicts[VERDICT_NONE];
}

enum status run_status(const struct run *run)
{
	if (run->error)
		return STATUS_USAGE;
	if (!run_is_complete(run))
		return STATUS_INCOMPLETE;
	return run->verdicts[VERDICT_FAIL] || run->boot->violations->len ? STATUS_FAILED
	                                                                 : STATUS_OK;
}

static char *describe_gaps(const GArray *gaps)
{
	GString *text = g_string_new("missing or damaged records:");

	for (unsigned i = 0; i < MIN(gaps->len, MOST_NAMED); i++) {
		const struct gap *gap = &g_array_index(gaps, struct gap, i);

		g_string_append_printf(text, "%s %u", i ? "," : "", gap->first);
		if (gap->last != gap->first)
			g_string_append_printf(text, "-%u", gap->last);
		if (*gap->test)
			g_string_append_printf(text, " (in %s)", gap->test);
	}
	if (gaps->len > MOST_NAMED)
		g_string_append_printf(text, ", and %u more gaps, which JSON lists",
		                       gaps->len - MOST_NAMED);
	return g_string_free(text, false);
}

/* The last step of start-up that the kernel began, or NULL. */
static char *last_step(const GArray *entries)
{
	const struct entry *step = NULL;

	for_each_element(struct entry, entry, entries)
		if (span_is(entry->type, "step"))
			step = entry;
	return entry_text(step, "text");
}

static char *describe_stop(const struct run *run)
{
	const GArray *entries = run->boot->entries;
	const GPtrArray *outcomes = run->outcomes;
	g_autoptr(GString) place = g_string_new("before the first test");

	if (!entries->len)
		return g_strdup("the run is incomplete: the kernel sent no record");
	g_autofree char *step = last_step(entries);

	if (step && !run->plan)
		g_string_printf(place, "before the first test, while starting %s", step);
	if (run->running)
		g_string_printf(place, "while %s was running", run->running->name);
	else if (outcomes->len)
		g_string_printf(place, "after %s",
		                ((struct outcome *)outcomes->pdata[outcomes->len - 1])->name);
	if (run->panic)
		return g_strdup_printf("the kernel panicked %s: %s", place->str, run->panic);
	return g_strdup_printf("the run is incomplete: the log stops at record %u, %s",
	                       g_array_index(entries, struct entry, entries->len - 1).sequence,
	                       place->str);
}

GPtrArray *run_problems(const struct run *run)
{
	GPtrArray *problems = g_ptr_array_new_with_free_func(g_free);
	const GPtrArray *violations = run->boot->violations;

	if (run->error)
		g_ptr_array_add(problems,
		                g_strconcat("the kernel refused its options: ", run->error, NULL));
	if (run->gaps->len)
		g_ptr_array_add(problems, describe_gaps(run->gaps));
	if (run->panic || !run->end)
		g_ptr_array_add(problems, describe_stop(run));
	if (!problems->len && !run_is_complete(run))
		g_ptr_array_add(problems, g_strdup("the run lacks its first record or a verdict"));
	for (unsigned i = 0; i < MIN(violations->len, MOST_NAMED); i++)
		g_ptr_array_add(problems,
		                g_strconcat("simulator violation: ", violations->pdata[i], NULL));
	if (violations->len > MOST_NAMED)
		g_ptr_array_add(problems, g_strdup_printf("%u more violations, which JSON lists",
		                                          violations->len - MOST_NAMED));
	return problems;
}

const char *run_caveat(const struct run *run)
{
	static const struct {
		const char *platform, *caveat;
	} caveats[] = {
	        {"hardware", "Platform: hardware. The timings are this machine's."},
	        {"hypervisor",
	         "Platform: hypervisor. The timings include its exits and its scheduling."},
	        {"emulator", "Platform: emulator. The timings mean nothing about a real CPU."},
	        {"simulator",
	         "Platform: simulator. The timings and counts mean nothing about a real CPU."},
	};
	g_autofree char *platform = run_machine_text(run, "platform");

	for (size_t i = 0; i < ARRAY_SIZE(caveats); i++)
		if (g_strcmp0(platform, caveats[i].platform) == 0)
			return caveats[i].caveat;
	return "Platform: unknown. The timings may mean nothing about a real CPU.";
}
