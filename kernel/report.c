#include "kernel/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "arch/x86/clock/tsc.h"
#include "arch/x86/console/console.h"
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/trap.h"
#include "kernel/display.h"
#include "kernel/save.h"
#include "lib/random.h"

#define MAX_BUILD_ID_SIZE 20
#define MAX_OPEN_RECORDS 8

struct build_id_note {
	uint32_t name_size, size, type;
	char name[4];
	uint8_t id[];
};

extern const struct build_id_note build_id_note;

static struct slot {
	struct record record;
	uint64_t ticket; /* 0 if it is free; later records have higher ones */
} slots[MAX_OPEN_RECORDS];
static uint32_t run_tag, sequence;
static const char *test_name;

void report_run_begins(const char *options_text)
{
	uint64_t seed = tsc_now();
	char build[2 * MAX_BUILD_ID_SIZE + 1] = "";

	for (size_t i = 0; i < min_u64(build_id_note.size, MAX_BUILD_ID_SIZE); i++)
		snprintf(build + 2 * i, 3, "%02x", build_id_note.id[i]);
	run_tag = (uint32_t)random_next(&seed);
	console_write_line(""); /* the boot loader may have left a line open */

	struct record *record = report_begin("begin");

	record_number(record, "format", RECORD_FORMAT);
	record_text(record, "version", VERSION);
	record_text(record, "build", build);
	record_text(record, "options", options_text);
	report_send(record);
}

void report_set_test(const char *name)
{
	test_name = name;
}

/* With no slot free it takes the oldest, whose record a test began and then abandoned. */
struct record *report_begin(const char *type)
{
	static uint64_t tickets;
	struct slot *oldest = slots;

	for (struct slot *slot = slots; slot < slots + MAX_OPEN_RECORDS; slot++)
		if (slot->ticket < oldest->ticket)
			oldest = slot;
	tickets++;
	oldest->ticket = tickets;
	record_begin(&oldest->record, run_tag, sequence, type);
	return &oldest->record;
}

struct record *report_begin_in_test(const char *type)
{
	struct record *record = report_begin(type);

	if (test_name)
		record_text(record, "test", test_name);
	return record;
}

struct record *report_row(const char *table)
{
	struct record *record = report_begin_in_test("row");

	record_text(record, "table", table);
	return record;
}

uint32_t report_send(struct record *record)
{
	struct slot *slot = CONTAINER_OF(record, struct slot, record);

	if (!slot->ticket)
		fault_pass_on(&(struct fault){
		        .kind = FAULT_REFUSED,
		        .cpu = this_cpu_number(),
		        .why = "a record was sent twice, or too many were open at once"});
	record_renumber(record, sequence);
	console_write_line(record_finish(record));
	save_record(record);
	display_record(record);
	slot->ticket = 0;
	return sequence++;
}

void report_text(const char *type, const char *text)
{
	struct record *record = report_begin(type);

	record_text(record, "text", text);
	report_send(record);
}

void report_progress(uint64_t done, uint64_t total)
{
	struct record *record = report_begin_in_test("progress");

	record_number(record, "cpu", this_cpu_number());
	record_number(record, "done_ms", done / MILLISECOND);
	record_number(record, "total_ms", total / MILLISECOND);
	report_send(record);
}

void report_note(const char *kind, const char *format, ...)
{
	struct record *record = report_begin_in_test("note");
	char text[RECORD_MAX_TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	record_text(record, "kind", kind);
	record_text(record, "text", text);
	report_send(record);
}
