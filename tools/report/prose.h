/* Text that is made in memory, so that it can be measured and wrapped before it is printed. */
#pragma once

#include <glib.h>
#include <stdio.h>

#define LINE_WIDTH 100

struct draft {
	FILE *out;
	char *text;
	size_t size;
};

/* The draft must stay where it is until it is closed. Returns its stream. */
FILE *draft_open(struct draft *draft);

/* The caller frees the text. */
char *draft_close(struct draft *draft);

/* Breaks lines at blanks so that each fits LINE_WIDTH, with a hanging indent. The caller frees it.
 */
char *prose_wrap(const char *text);

unsigned prose_lines(const char *text);
