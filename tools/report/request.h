/* The flags that `report`, `run` and `capture` share, and the report that they ask for. */
#pragma once

#include "tools/command.h"
#include "tools/report/report.h"

struct report_flags {
	char *format, *shown;
	gboolean in_full;
	char **fail_on, **require, **expect_fail;
};

#define REPORT_FLAGS(given)                                                                 \
	TEXT_FLAG("format", &(given).format, REPORT_FORMATS, "the form of the report"),     \
	        SWITCH_FLAG("full", &(given).in_full, "show everything, in text and HTML"), \
	        TEXT_FLAG("show", &(given).shown, "GLOB,...",                               \
	                  "show the detail of these tests, such as 'ibs.*'"),               \
	        REPEATED_FLAG("require", &(given).require, "GLOB,...",                      \
	                      "exit 1 unless these tests ran and passed"),                  \
	        REPEATED_FLAG("expect-fail", &(given).expect_fail, "GLOB,...",              \
	                      "exit 1 unless these tests fail, which then costs nothing"),  \
	        REPEATED_FLAG("fail-on", &(given).fail_on, "RULE,...",                      \
	                      "exit 1 past a limit, such as 'nmi.self:p99>5us'")

struct request {
	enum report_format format;
	bool in_full;
	const char *shown;
	struct gate gate;
};

/* Dies on a bad flag, and on a format that this host could not write once the run is over. */
struct request request_parse(const struct report_flags *given);

/* Prints the boot's report, says what is wrong with it, and returns the exit status. */
enum status report_boot(const struct request *request, const struct boot_log *boot,
                        const char *machine);

/* Says on standard error what a person at the terminal would not see in the report. */
void say_what_is_wrong(const struct report *report, enum report_format format);
