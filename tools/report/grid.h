/* Cells in rows, the first of which holds the headings. A column with no content is left out. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* The headings are separated by '|'. A column whose heading begins '>' is set right. */
struct grid *grid_new(const char *headings);
void grid_free(struct grid *grid);

/* Cells fill each row from the left. grid_end_row() leaves the rest of a begun row empty. */
void grid_text(struct grid *grid, const char *text); /* NULL is empty */
__attribute__((format(printf, 2, 3))) void grid_printf(struct grid *grid, const char *format, ...);
void grid_duration(struct grid *grid, double value); /* with a decimal, if it is small */
void grid_end_row(struct grid *grid);

/*
 * While the grid is wider than `width`, takes out columns that are the same in every row. Returns
 * them as " heading=value ...", which the caller frees.
 */
char *grid_narrow(struct grid *grid, size_t width);

bool grid_has_content(const struct grid *grid);
void grid_print(const struct grid *grid, FILE *out);
void grid_print_html(const struct grid *grid, FILE *out);
