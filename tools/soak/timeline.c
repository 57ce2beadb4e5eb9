/* A soak's part of the HTML report. Only numbers go into gnuplot's script. */
#include <math.h>

#include "tools/report/gnuplot.h"
#include "tools/report/markup.h"
#include "tools/soak/soak.h"

#define WIDTH "920"
#define HEIGHT "260"
/* However long the soak, the picture has one value in each column, and a mark in each cell. */
#define COLUMNS 400
#define CELLS_PER_DECADE 24
#define MOST_SLICES 64

static const char preamble[] =
        "set terminal svg size " WIDTH "," HEIGHT " font 'sans-serif,11'\n"
        "set encoding utf8; set logscale y; set format y '%g'; unset mytics; set ylabel 'us' "
        "offset 1,0\n"
        "set border 3 lc '#8894a3'; set tics nomirror out scale 0.5,0.25 tc '#2b3542'\n"
        "set grid lt 1 lc '#dfe4ea'; set key above right horizontal samplen 2\n"
        "set margins 9,3,3,2; set xtics offset 0,0.3\n";

/* Each has a shape as well as a colour. They are characters, which need no SVG definitions. */
static const char *const marks[CAUSES] = {
        [CAUSE_SMI] = "pt '●' tc '#d55e00'",      [CAUSE_NMI] = "pt '▲' tc '#cc79a7'",
        [CAUSE_THROTTLE] = "pt '■' tc '#e69f00'", [CAUSE_IDLE] = "pt '▼' tc '#009e73'",
        [CAUSE_STEAL] = "pt '◆' tc '#6a3d9a'",    [CAUSE_UNKNOWN] = "pt '×' tc '#2b3542'",
};

/* In nanoseconds. */
struct slice {
	double at, worst;
};

struct picture {
	GArray *slices;
	double end, time_unit;
	GString *plots, *data;
};

static void read_slices(struct picture *picture, const struct soak *soak)
{
	g_autoptr(GPtrArray) rows = soak_rows(soak, "soak_timeline");
	uint64_t worst[MOST_SLICES];

	for_each_pointer(struct entry, row, rows) {
		const size_t count = entry_list(row, "worst", worst, MOST_SLICES);
		const double at = 1e3 * (double)entry_number(row, "at_us", 0);
		const double step = 1e3 * (double)entry_number(row, "step_us", 0);

		for (size_t i = 0; i < count; i++) {
			const struct slice slice = {at + ((double)i + 0.5) * step,
			                            1e9 * (double)worst[i] /
			                                    (double)soak->run->tsc_hz};

			if (!worst[i])
				continue;
			g_array_append_val(picture->slices, slice);
			picture->end = fmax(picture->end, slice.at + step / 2);
		}
	}
}

static size_t column_of(const struct picture *picture, double at)
{
	return (size_t)fmin(at / picture->end * COLUMNS, COLUMNS - 1);
}

static void add_point(struct picture *picture, double at, double nanoseconds)
{
	g_string_append_printf(picture->data, "%g %g\n", at / picture->time_unit,
	                       nanoseconds / 1e3);
}

static void add_line(struct picture *picture)
{
	struct slice columns[COLUMNS] = {0};

	for_each_element(struct slice, slice, picture->slices)
		if (slice->worst > columns[column_of(picture, slice->at)].worst)
			columns[column_of(picture, slice->at)] = *slice;
	for (size_t i = 0; i < COLUMNS; i++)
		if (columns[i].worst > 0)
			add_point(picture, columns[i].at, columns[i].worst);
	g_string_append(picture->data, "e\n");
	g_string_append(picture->plots, "'-' with lines lc '#3b7dc8' title 'worst on any CPU'");
}

static void add_marks(struct picture *picture, const struct soak *soak, enum cause cause)
{
	g_autoptr(GHashTable) marked = g_hash_table_new(NULL, NULL);

	for_each_element(struct soak_outlier, each, soak->outliers) {
		const size_t row = (size_t)(CELLS_PER_DECADE * log10(each->length + 1));

		if (each->cause == cause &&
		    g_hash_table_add(
		            marked, GSIZE_TO_POINTER(row * COLUMNS + column_of(picture, each->at))))
			add_point(picture, each->at, fmax(each->length, 1));
	}
	if (!g_hash_table_size(marked))
		return;
	g_string_append(picture->data, "e\n");
	g_string_append_printf(picture->plots, ", '-' with points %s title '%s'", marks[cause],
	                       cause_names[cause]);
}

static const char *choose_time_unit(struct picture *picture)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"hours", 3.6e12}, {"minutes", 6e10}, {"seconds", 1e9}, {"milliseconds", 1e6}};
	size_t unit = 0;

	while (unit < ARRAY_SIZE(units) - 1 && picture->end < 3 * units[unit].ns)
		unit++;
	picture->time_unit = units[unit].ns;
	return units[unit].name;
}

static void print_timeline(FILE *out, const struct soak *soak)
{
	g_autoptr(GArray) slices = g_array_new(false, false, sizeof(struct slice));
	g_autoptr(GString) script = g_string_new(preamble);
	g_autoptr(GString) plots = g_string_new(NULL);
	g_autoptr(GString) data = g_string_new(NULL);
	struct picture picture = {.slices = slices, .end = 1, .plots = plots, .data = data};
	const double threshold = fmax((double)entry_number(soak->conditions, "threshold_ns", 0), 1);
	double least = threshold, most = threshold;

	read_slices(&picture, soak);
	if (!slices->len)
		return;
	for_each_element(struct slice, slice, slices) {
		least = fmin(least, slice->worst);
		most = fmax(most, slice->worst);
	}
	const char *unit = choose_time_unit(&picture);

	add_line(&picture);
	for (enum cause cause = 0; cause < CAUSES; cause++)
		add_marks(&picture, soak, cause);
	g_string_append_printf(
	        script,
	        "set xrange [0:%g]; set yrange [%g:%g]; set xlabel '%s' offset 0,0.8\n"
	        "plot %g with lines dt 2 lc '#8894a3' title 'threshold', %s\n%s",
	        picture.end / picture.time_unit, least / 1e3 / 4, most / 1e3 * 4, unit,
	        threshold / 1e3, plots->str, data->str);

	g_auto(GStrv) pictures = gnuplot_draw(script);

	fprintf(out,
	        "<figure class=\"plots\"><figcaption>Over time, with the listed outliers by cause"
	        "</figcaption>\n<svg viewBox=\"0 0 " WIDTH " " HEIGHT
	        "\" role=\"img\">%s</svg></figure>\n",
	        pictures[0] ?: "");
}

void soaks_print_html(FILE *out, const struct run *run)
{
	g_autoptr(GPtrArray) soaks = soaks_of(run);

	for_each_pointer(struct soak, soak, soaks) {
		g_autoptr(GPtrArray) sentences = soak_sentences(soak);

		markup(out, "<h2>Findings of %s</h2>\n", soak->name);
		for_each_pointer(char, sentence, sentences)
			markup(out, "<p>%s</p>\n", sentence);
		print_timeline(out, soak);
	}
}
