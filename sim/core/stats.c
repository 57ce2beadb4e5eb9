/*
 * What the guest's NMI handler costs, from its first instruction to its IRET, and what else
 * runs beside the workload.
 */
#include <inttypes.h>

#include "sim/core/core.h"

#define MOST_KEPT 1000000
#define LINE_SHIFT 6
#define LONGEST_GAP 1000000 /* instructions after an NMI that are followed, which is slow */

static const char *const source_names[IRQ_SOURCES] = {
        [IRQ_IBS_OP] = "ibs-op", [IRQ_IBS_FETCH] = "ibs-fetch", [IRQ_PMC] = "pmc"};

static struct source_stats {
	uint64_t nmis, unfilled_reads;
	uint32_t instructions[MOST_KEPT], msr_accesses[MOST_KEPT];
	uint32_t code_lines[MOST_KEPT], data_lines[MOST_KEPT];
} sources[IRQ_SOURCES];

static struct handler {
	unsigned raised, serving; /* a bit for each source */
	uint64_t entered;
	uint32_t msr_accesses;
	GHashTable *code_lines, *data_lines;
} handlers[MAX_CPUS];

/*
 * From a PMU's first NMI to its latest, on CPU 0. The workload is the guest's hottest loop: the
 * instructions that run at least half as often as the most frequent one.
 */
static struct {
	GHashTable *runs; /* how often each instruction ran, by address */
	uint64_t most_runs, nmis;
	uint64_t all, in_loop, all_at_latest, in_loop_at_latest;
} run;

static struct unit stats_unit;

static bool is_wanted(const struct cpu *cpu G_GNUC_UNUSED)
{
	return machine.options.stats;
}

static void follow(struct cpu *cpu, bool on)
{
	watch(cpu, &stats_unit, WATCH_RETIRED, on);
	watch(cpu, &stats_unit, WATCH_ACCESSES, on);
}

static void retired(struct cpu *cpu, void *state G_GNUC_UNUSED,
                    const struct instruction *instruction)
{
	const struct handler *handler = &handlers[cpu->index];
	void *key = GSIZE_TO_POINTER(instruction->address);

	if (handler->serving)
		g_hash_table_add(handler->code_lines,
		                 GSIZE_TO_POINTER(instruction->address >> LINE_SHIFT));
	if (cpu_instructions(cpu) - handler->entered > LONGEST_GAP)
		follow(cpu, false);
	if (cpu->index)
		return;

	const size_t runs = GPOINTER_TO_SIZE(g_hash_table_lookup(run.runs, key)) + 1;

	g_hash_table_insert(run.runs, key, GSIZE_TO_POINTER(runs));
	run.most_runs = MAX(run.most_runs, runs);
	run.all++;
	/* The first handler runs before the loop has shown itself. */
	run.in_loop += !handler->serving && 2 * runs >= run.most_runs;
}

static void accessed(struct cpu *cpu, void *state G_GNUC_UNUSED, const struct access *access)
{
	if (handlers[cpu->index].serving)
		g_hash_table_add(handlers[cpu->index].data_lines,
		                 GSIZE_TO_POINTER(access->physical >> LINE_SHIFT));
}

UNIT(stats_unit, .name = "statistics", .present = is_wanted, .retired = retired,
     .access = accessed);

static GHashTable *emptied(GHashTable *set)
{
	if (!set)
		return g_hash_table_new(NULL, NULL);
	g_hash_table_remove_all(set);
	return set;
}

static void follow_sample(struct cpu *cpu, struct handler *handler)
{
	handler->code_lines = emptied(handler->code_lines);
	handler->data_lines = emptied(handler->data_lines);
	follow(cpu, true);
	if (cpu->index)
		return;
	run.runs = run.runs ?: emptied(NULL);
	run.nmis++;
	run.all_at_latest = run.all;
	run.in_loop_at_latest = run.in_loop;
}

void stats_nmi_raised(struct cpu *cpu, enum source source)
{
	handlers[cpu->index].raised |= BIT(source);
}

void stats_nmi_entered(struct cpu *cpu)
{
	struct handler *handler = &handlers[cpu->index];

	handler->serving = machine.options.stats ? handler->raised : 0;
	handler->raised = handler->msr_accesses = 0;
	handler->entered = cpu_instructions(cpu);
	if (handler->serving)
		follow_sample(cpu, handler);
}

void stats_msr_access(struct cpu *cpu)
{
	handlers[cpu->index].msr_accesses++;
}

void stats_iret(struct cpu *cpu)
{
	struct handler *handler = &handlers[cpu->index];

	for_each_bit(source, handler->serving) {
		struct source_stats *stats = &sources[source];
		const size_t slot = stats->nmis++ % MOST_KEPT;

		stats->instructions[slot] = cpu_instructions(cpu) - handler->entered;
		stats->msr_accesses[slot] = handler->msr_accesses;
		stats->code_lines[slot] = g_hash_table_size(handler->code_lines);
		stats->data_lines[slot] = g_hash_table_size(handler->data_lines);
	}
	handler->serving = 0;
}

void stats_unfilled_read(enum source source)
{
	sources[source].unfilled_reads++;
}

static int ascending(const void *left, const void *right)
{
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static uint32_t percentile(uint32_t *values, size_t count, unsigned percent)
{
	qsort(values, count, sizeof(*values), ascending);
	return values[count * percent / 100];
}

void stats_print(FILE *out)
{
	fprintf(out, "{\n");
	for (unsigned i = 0; i < IRQ_SOURCES; i++) {
		struct source_stats *stats = &sources[i];
		const size_t kept = MIN(stats->nmis, MOST_KEPT);

		fprintf(out,
		        "  \"%s\": {\"nmis\": %" PRIu64 ", \"instructions\": %u, "
		        "\"instructions_p99\": %u, \"msr_accesses\": %u, "
		        "\"code_lines\": %u, \"data_lines\": %u, "
		        "\"unfilled_reads\": %" PRIu64 "},\n",
		        source_names[i], stats->nmis, percentile(stats->instructions, kept, 50),
		        percentile(stats->instructions, kept, 99),
		        percentile(stats->msr_accesses, kept, 50),
		        percentile(stats->code_lines, kept, 50),
		        percentile(stats->data_lines, kept, 50), stats->unfilled_reads);
	}
	fprintf(out, "  \"outside_hottest_loop\": %" PRIu64 ",\n",
	        (run.all_at_latest - run.in_loop_at_latest) / (MAX(run.nmis, 2) - 1));
	fprintf(out, "  \"violations\": %u\n}\n", machine.violations);
}
