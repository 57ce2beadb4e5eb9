#include "tools/report/grid.h"

#define GUTTER 2

struct column {
	size_t width;
	bool set_right, used;
};

struct grid {
	GPtrArray *cells; /* row after row; NULL is empty */
	GStringChunk *text;
	size_t width; /* in columns */
	struct column columns[];
};

static size_t length_of(const char *text)
{
	return text ? (size_t)g_utf8_strlen(text, -1) : 0;
}

void grid_text(struct grid *grid, const char *text)
{
	struct column *column = &grid->columns[grid->cells->len % grid->width];
	const bool empty = !text || !*text;

	column->width = MAX(column->width, length_of(text));
	column->used |= !empty && grid->cells->len >= grid->width;
	g_ptr_array_add(grid->cells, empty ? NULL : g_string_chunk_insert(grid->text, text));
}

void grid_printf(struct grid *grid, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	grid_text(grid, text);
}

void grid_duration(struct grid *grid, double value)
{
	grid_printf(grid, "%.*f", value < 100, value);
}

void grid_end_row(struct grid *grid)
{
	while (grid->cells->len % grid->width)
		g_ptr_array_add(grid->cells, NULL);
}

struct grid *grid_new(const char *headings)
{
	g_auto(GStrv) names = g_strsplit(headings, "|", 0);
	const size_t width = MAX(g_strv_length(names), 1);
	struct grid *grid = g_malloc0(sizeof(*grid) + width * sizeof(struct column));

	grid->cells = g_ptr_array_new();
	grid->text = g_string_chunk_new(BUFSIZ);
	grid->width = width;
	for (size_t i = 0; names[i]; i++) {
		grid->columns[i].set_right = *names[i] == '>';
		grid_text(grid, names[i] + grid->columns[i].set_right);
	}
	return grid;
}

void grid_free(struct grid *grid)
{
	g_ptr_array_unref(grid->cells);
	g_string_chunk_free(grid->text);
	g_free(grid);
}

static size_t count_rows(const struct grid *grid)
{
	return grid->cells->len / grid->width;
}

bool grid_has_content(const struct grid *grid)
{
	return count_rows(grid) > 1;
}

static const char *cell(const struct grid *grid, size_t row, size_t column)
{
	return grid->columns[column].used ? grid->cells->pdata[row * grid->width + column] : NULL;
}

static size_t printed_width(const struct grid *grid)
{
	size_t width = 0;

	for (size_t i = 0; i < grid->width; i++)
		width += grid->columns[i].used ? GUTTER + grid->columns[i].width : 0;
	return width;
}

static bool is_constant(const struct grid *grid, size_t column)
{
	for (size_t row = 2; row < count_rows(grid); row++)
		if (g_strcmp0(cell(grid, row, column), cell(grid, 1, column)) != 0)
			return false;
	return true;
}

char *grid_narrow(struct grid *grid, size_t width)
{
	GString *taken = g_string_new(NULL);

	for (size_t i = 0; i < grid->width && printed_width(grid) > width; i++) {
		if (cell(grid, 0, i) && is_constant(grid, i)) {
			g_string_append_printf(taken, " %s=%s", cell(grid, 0, i), cell(grid, 1, i));
			grid->columns[i].used = false;
		}
	}
	return g_string_free(taken, false);
}

static bool is_blank(const struct grid *grid, size_t row)
{
	for (size_t i = 0; i < grid->width; i++)
		if (cell(grid, row, i))
			return false;
	return true;
}

/* Spaces are owed until text follows them, so that no line ends in one. */
static void print_row(const struct grid *grid, size_t row, FILE *out, size_t owed)
{
	for (size_t i = 0; i < grid->width; i++) {
		const struct column *column = &grid->columns[i];
		const char *text = cell(grid, row, i);
		const size_t slack = column->width - length_of(text);

		if (!text) {
			owed += column->used ? column->width + GUTTER : 0;
			continue;
		}
		for (owed += column->set_right ? slack : 0; owed; owed--)
			putc_unlocked(' ', out);
		fputs_unlocked(text, out);
		owed = GUTTER + (column->set_right ? 0 : slack);
	}
	putc_unlocked('\n', out);
}

void grid_print(const struct grid *grid, FILE *out)
{
	for (size_t row = 0; row < count_rows(grid); row++)
		if (!is_blank(grid, row))
			print_row(grid, row, out, GUTTER);
}

static const char *class_of(const struct column *column, const char *text)
{
	if (g_strcmp0(text, "FAIL") == 0 || g_strcmp0(text, "FAILED") == 0)
		return " class=\"fail\"";
	return column->set_right ? " class=\"number\"" : "";
}

void grid_print_html(const struct grid *grid, FILE *out)
{
	fputs("<div class=\"grid\"><table>\n", out);
	for (size_t row = 0; row < count_rows(grid); row++) {
		if (is_blank(grid, row))
			continue;
		fputs("<tr>", out);
		for (size_t i = 0; i < grid->width; i++) {
			const char *text = cell(grid, row, i);
			g_autofree char *escaped = g_markup_escape_text(text ? text : "", -1);

			if (grid->columns[i].used)
				fprintf(out, "<t%c%s>%s</t%c>", row ? 'd' : 'h',
				        class_of(&grid->columns[i], text), escaped,
				        row ? 'd' : 'h');
		}
		fputs("</tr>\n", out);
	}
	fputs("</table></div>\n", out);
}
