/* Machines against tests and latencies, and what stands out. The members are compared and sorted.
 */
#pragma once

#include "tools/fleet/member.h"
#include "tools/report/request.h"

struct roster {
	const struct request *request;
	GPtrArray *members, *groups;
	enum status status; /* the worst */
};

void roster_print_text(const struct roster *roster, FILE *out);
void roster_print_html(const struct roster *roster, FILE *page);
void roster_print_tap_comments(const struct roster *roster, FILE *out);
void roster_emit(const struct roster *roster, struct emitter *json);
