#include "tools/live/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/soak/soak.h"

#define ERASE_LINE "\r\033[K"
#define LONGEST_PAUSE (60 * G_USEC_PER_SEC) /* between lines, where they go to a file */

void progress_clear(struct progress *progress)
{
	if (progress->line_is_open)
		fputs(ERASE_LINE, stderr);
	progress->line_is_open = false;
}

static void show_line(struct progress *progress, const char *name, const char *detail)
{
	progress_clear(progress);
	progress->line_is_open = isatty(STDERR_FILENO);
	progress->shown_time = g_get_monotonic_time();
	fprintf(stderr, "[%" PRIu64 "/%" PRIu64 "] %s%s%s", progress->started,
	        max_u64(progress->planned, progress->started), name ? name : "", detail,
	        progress->line_is_open ? "" : "\n");
}

/* A soak is on every CPU at once, and has a worst value. The caller frees the text. */
static char *say_more(const struct entry *entry, uint64_t left_ms)
{
	struct field field;

	if (!entry_find(entry, "worst_ns", &field))
		return g_strdup_printf(" on CPU %" PRIu64, entry_number(entry, "cpu", 0));

	g_autofree char *worst = soak_time_text((double)entry_number(entry, "worst_ns", 0));
	g_autofree char *left = soak_time_text(1e6 * (double)left_ms);

	return g_strdup_printf(", worst so far %s, %s left", worst, left_ms ? left : "no time");
}

static void show_share(struct progress *progress, const struct entry *entry)
{
	const uint64_t total = max_u64(entry_number(entry, "total_ms", 0), 1);
	const uint64_t done = min_u64(entry_number(entry, "done_ms", 0), total);
	const uint64_t percent = (uint64_t)(100.0 * (double)done / (double)total);
	g_autofree char *name = entry_text(entry, "test");
	g_autofree char *more = say_more(entry, total - done);
	g_autofree char *detail = g_strdup_printf(": %" PRIu64 "%%%s", percent, more);

	if (progress->line_is_open || percent / 10 != progress->tenths ||
	    g_get_monotonic_time() - progress->shown_time > LONGEST_PAUSE)
		show_line(progress, name, detail);
	progress->tenths = percent / 10;
}

void progress_show(struct progress *progress, const struct entry *entry)
{
	if (span_is(entry->type, "begin") || span_is(entry->type, "plan")) {
		progress->planned = entry_number(entry, "tests", 0);
		progress->started = progress->finished = 0;
	} else if (span_is(entry->type, "start")) {
		g_autofree char *name = entry_text(entry, "name");

		progress->started++;
		progress->tenths = UINT64_MAX;
		show_line(progress, name, "");
	} else if (span_is(entry->type, "progress")) {
		show_share(progress, entry);
	} else if (span_is(entry->type, "result")) {
		progress->finished++;
	}
}
