/* One HTML page that needs nothing else: no script, font or picture is fetched. */
#pragma once

#include "tools/report/grid.h"
#include "tools/status.h"

/* A browser opens a page of this size at once. */
#define PAGE_MAX_BYTES 4900000

/* Prints the page around its body, of which it leaves out the end if that is too long. */
void page_print(FILE *out, enum status status, const char *verdict, const char *body);

/* Whether more that is printed to a body's stream could still be shown. */
bool page_has_room(FILE *body);

/* Prints the grid if it has content, and frees it. */
void page_add_grid(FILE *body, struct grid *grid);
