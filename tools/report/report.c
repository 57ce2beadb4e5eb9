#include "tools/report/report.h"

void report_write(const struct report *report, enum report_format format)
{
	static void (*const writers[REPORT_FORMAT_COUNT])(const struct report *) = {
	        [REPORT_TEXT] = report_text, [REPORT_JSON] = report_json,
	        [REPORT_TAP] = report_tap,   [REPORT_JUNIT] = report_junit,
	        [REPORT_CSV] = report_csv,   [REPORT_HTML] = report_html,
	};
	static const struct gate open_gate;

	if (report->judgement) {
		writers[format](report);
		return;
	}

	struct judgement judgement = gate_judge(&open_gate, report->run);
	struct report judged = *report;

	judged.judgement = &judgement;
	writers[format](&judged);
	judgement_clear(&judgement);
}
