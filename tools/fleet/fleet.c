#include "tools/fleet/fleet.h"

#include "tools/fleet/table.h"

struct fleet {
	struct roster roster;
	struct emitter json;
	unsigned tap_points;
};

struct fleet *fleet_begin(const struct request *request)
{
	struct fleet *fleet = g_new0(struct fleet, 1);

	fleet->roster.request = request;
	fleet->roster.members = g_ptr_array_new_with_free_func(member_free);
	switch (request->format) {
	case REPORT_JSON:
		emit_begin(&fleet->json, stdout);
		emit_open(&fleet->json, "runs", '[');
		break;
	case REPORT_TAP:
		fputs(TAP_HEAD, stdout);
		break;
	case REPORT_JUNIT:
		fputs(JUNIT_HEAD, stdout);
		break;
	case REPORT_CSV:
		csv_print_headings(stdout);
		break;
	default:
		break;
	}
	return fleet;
}

static void print_run(struct fleet *fleet, const struct report *report)
{
	switch (fleet->roster.request->format) {
	case REPORT_JSON:
		emit_open(&fleet->json, NULL, '{');
		json_emit_run(&fleet->json, report);
		emit_close(&fleet->json, '}');
		break;
	case REPORT_TAP:
		fleet->tap_points = tap_print_points(report, fleet->tap_points);
		break;
	case REPORT_JUNIT:
		junit_print_suite(report);
		break;
	case REPORT_CSV:
		csv_print_rows(report);
		break;
	default:
		break;
	}
}

/* A file's name can hold any bytes. The caller frees the text. */
static char *printable(const char *name)
{
	char *text = g_utf8_make_valid(name, -1);

	for (char *each = text; *each; each++)
		if (g_ascii_iscntrl(*each))
			*each = '?';
	return text;
}

static void add_judged(struct fleet *fleet, const char *name, const struct run *run,
                       const struct judgement *judgement)
{
	struct roster *roster = &fleet->roster;
	g_autofree char *machine = printable(name);
	const struct report report = {.out = stdout,
	                              .run = run,
	                              .machine = machine,
	                              .among_others = true,
	                              .judgement = judgement};

	print_run(fleet, &report);
	say_what_is_wrong(&report, roster->request->format);
	g_ptr_array_add(roster->members, member_of(&report, roster->members->len));
	roster->status = MAX(roster->status, judgement->status);
}

void fleet_add(struct fleet *fleet, const char *name, const struct boot_log *boot)
{
	struct run *run = run_assemble(boot);
	struct judgement judgement = gate_judge(&fleet->roster.request->gate, run);

	add_judged(fleet, name, run, &judgement);
	judgement_clear(&judgement);
	run_free(run);
}

void fleet_add_unread(struct fleet *fleet, const char *name, enum status status, const char *why)
{
	static const struct gate open_gate;
	struct log *nothing = log_new();
	struct run *run = run_assemble(nothing->current);
	struct judgement judgement = gate_judge(&open_gate, run);

	g_ptr_array_set_size(judgement.problems, 0);
	g_ptr_array_add(judgement.problems, printable(why));
	judgement.status = status;
	add_judged(fleet, name, run, &judgement);
	judgement_clear(&judgement);
	run_free(run);
	log_free(nothing);
}

static void print_end(struct fleet *fleet)
{
	switch (fleet->roster.request->format) {
	case REPORT_TEXT:
		roster_print_text(&fleet->roster, stdout);
		break;
	case REPORT_HTML:
		roster_print_html(&fleet->roster, stdout);
		break;
	case REPORT_JSON:
		emit_close(&fleet->json, ']');
		roster_emit(&fleet->roster, &fleet->json);
		emit_end(&fleet->json);
		break;
	case REPORT_TAP:
		roster_print_tap_comments(&fleet->roster, stdout);
		printf("1..%u\n", fleet->tap_points);
		break;
	case REPORT_JUNIT:
		fputs(JUNIT_FOOT, stdout);
		break;
	default:
		break;
	}
}

enum status fleet_end(struct fleet *fleet)
{
	const enum status status = fleet->roster.status;

	fleet->roster.groups = fleet_compare(fleet->roster.members);
	print_end(fleet);
	flush_output();
	g_ptr_array_unref(fleet->roster.groups);
	g_ptr_array_unref(fleet->roster.members);
	g_free(fleet);
	return status;
}
