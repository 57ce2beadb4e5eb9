#include "tools/report/cpu_map.h"

#include <math.h>

#include "lib/options.h"
#include "tools/each.h"
#include "tools/log/measurement.h"
#include "tools/report/markup.h"

#define CELL 48
#define MARGIN 44
#define MOST_LABELS 16
#define MOST_CELLS 40 /* along a side; on a larger machine, neighbouring CPUs share one */
/* To the fastest pair. Without a floor, an even machine would look patchy. */
#define LEAST_RED_RATIO 2

struct pair {
	unsigned cpu, peer;
	double median;
};

/* Only a CPU that is in a pair gets a row or a column. */
struct side {
	struct cpuset cpus;
	unsigned place[MAX_CPUS], first_cpu[MOST_CELLS], size;
	bool is_shared;
};

struct map {
	GArray *pairs;
	struct side rows, columns;
	double least, most;
	const char *unit;
};

static void add_pair(struct map *map, const struct measurement *measurement, uint64_t tsc_hz)
{
	const double ns_per_unit = measurement_ns_per_unit(measurement, tsc_hz);
	const uint64_t cpu = entry_number(measurement->entry, "cpu", MAX_CPUS);
	const uint64_t peer = entry_number(measurement->entry, "peer", MAX_CPUS);
	const uint64_t median = entry_number(measurement->entry, "p50", UINT64_MAX);
	const struct pair pair = {cpu, peer, (double)median * (ns_per_unit > 0 ? ns_per_unit : 1)};

	if (cpu >= MAX_CPUS || peer >= MAX_CPUS || median == UINT64_MAX)
		return;
	g_array_append_val(map->pairs, pair);
	cpuset_add(&map->rows.cpus, pair.cpu);
	cpuset_add(&map->columns.cpus, pair.peer);
	map->least = fmin(map->least, pair.median);
	map->most = fmax(map->most, pair.median);
	map->unit = ns_per_unit > 0 ? "ns" : measurement_unit_name(measurement);
}

static void number_places(struct side *side)
{
	const unsigned sharing = (cpuset_count(&side->cpus) + MOST_CELLS - 1) / MOST_CELLS;
	unsigned seen = 0;

	for_each_cpu(cpu, &side->cpus) {
		if (seen++ % sharing == 0)
			side->first_cpu[side->size++] = cpu;
		side->place[cpu] = side->size - 1;
	}
	side->is_shared = sharing > 1;
}

/* One row and column in so many has a label. */
static unsigned stride_of(const struct map *map)
{
	return MAX((MAX(map->rows.size, map->columns.size) + MOST_LABELS - 1) / MOST_LABELS, 1);
}

/* Labels grow with the map, since the picture is scaled to fit the page. */
static void print_labels(FILE *out, const struct map *map)
{
	const unsigned stride = stride_of(map);

	fprintf(out, "<g class=\"x\" font-size=\"%u\">", 13 * stride);
	for (unsigned i = 0; i < map->columns.size; i += stride)
		fprintf(out, "<text x=\"%u\" y=\"-%u\">%u</text>", i * CELL + CELL / 2, 8 * stride,
		        map->columns.first_cpu[i]);
	for (unsigned i = 0; i < map->rows.size; i += stride)
		fprintf(out, "<text x=\"-%u\" y=\"%u\">%u</text>", 20 * stride,
		        i * CELL + CELL / 2 + 4 * stride, map->rows.first_cpu[i]);
	fputs("</g>\n", out);
}

static void print_short(FILE *out, double value)
{
	static const char *const suffixes[] = {"", "k", "M", "G", "T"};
	size_t thousands = 0;

	for (; value >= (thousands ? 1000 : 10000) && thousands + 1 < G_N_ELEMENTS(suffixes);
	     thousands++)
		value /= 1000;
	fprintf(out, "%.4g%s", value, suffixes[thousands]);
}

static void print_pair(FILE *out, const struct map *map, const struct pair *pair)
{
	const unsigned x = map->columns.place[pair->peer] * CELL;
	const unsigned y = map->rows.place[pair->cpu] * CELL;
	const double range = fmax(log1p(map->most) - log1p(map->least), log(LEAST_RED_RATIO));
	const double heat = (log1p(pair->median) - log1p(map->least)) / range;

	fprintf(out,
	        "<rect x=\"%u\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"hsl(%.0f,90%%,%.0f%%)\">"
	        "<title>%u to %u: %.0f</title></rect>",
	        x, y, CELL - 1, CELL - 1, 50 - 45 * heat, 85 - 20 * heat, pair->cpu, pair->peer,
	        pair->median);
	if (stride_of(map) == 1) {
		fprintf(out, "<text class=\"x\" x=\"%u\" y=\"%u\">", x + CELL / 2,
		        y + CELL / 2 + 4);
		print_short(out, round(pair->median));
		fputs("</text>", out);
	}
	putc('\n', out);
}

/* A cell shows the slowest of its pairs. */
static void print_cells(FILE *out, const struct map *map)
{
	const struct pair *cells[MOST_CELLS * MOST_CELLS] = {0};

	for_each_element(struct pair, pair, map->pairs) {
		const struct pair **cell = &cells[map->rows.place[pair->cpu] * MOST_CELLS +
		                                  map->columns.place[pair->peer]];

		if (!*cell || pair->median > (*cell)->median)
			*cell = pair;
	}
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		if (cells[i])
			print_pair(out, map, cells[i]);
}

static void print_map(FILE *out, struct map *map, const char *target)
{
	number_places(&map->rows);
	number_places(&map->columns);

	const unsigned margin = MARGIN * stride_of(map);
	const unsigned width = map->columns.size * CELL, height = map->rows.size * CELL;

	markup(out,
	       "<figure class=\"map\"><figcaption>CPU-to-CPU latency, target %s</figcaption>\n"
	       "<p>Median from row to column: %.0f to %.0f %s%s</p>\n",
	       target, map->least, map->most, map->unit,
	       map->rows.is_shared || map->columns.is_shared
	               ? "; a cell is the slowest of its pairs"
	               : "");
	fprintf(out,
	        "<svg viewBox=\"-%u -%u %u %u\" width=\"%u\" role=\"img\">"
	        "<rect class=\"unmeasured\" width=\"%u\" height=\"%u\"/>\n",
	        margin, margin / 2, width + margin, height + margin / 2, width + margin, width,
	        height);
	print_labels(out, map);
	print_cells(out, map);
	fputs("</svg></figure>\n", out);
}

static void map_target(FILE *out, const GPtrArray *family, const char *target, uint64_t tsc_hz)
{
	g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct pair));
	struct map map = {.pairs = pairs, .least = INFINITY};

	for_each_pointer(struct measurement, measurement, family) {
		g_autofree char *its_target = entry_text(measurement->entry, "target");

		if (g_strcmp0(its_target, target) == 0)
			add_pair(&map, measurement, tsc_hz);
	}
	if (pairs->len)
		print_map(out, &map, target);
}

void cpu_maps_print(FILE *out, const GPtrArray *family, uint64_t tsc_hz)
{
	for (const char *const *target = target_state_names; *target; target++)
		map_target(out, family, *target, tsc_hz);
}
