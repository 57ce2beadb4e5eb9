/* The table `outliers`: comparing each with the other CPUs, and printing the worst. */
#include <stdlib.h>

#include "bench/soak/soak.h"
#include "kernel/report.h"
#include "lib/number.h"

/* A CPU that sleeps through the stretch sees nothing, nor does one whose memory of it is full. */
static bool was_watching(const struct member *member, uint64_t time)
{
	return (member->findings || member->next_loader) &&
	       (member->stall_count < SOAK_STALLS || time <= member->stalls[SOAK_STALLS - 1].ended);
}

/* Two stalls are one if they overlap for half of the shorter. */
static bool stalled_too(const struct member *member, struct stall own)
{
	size_t first = 0;

	for (size_t last = member->stall_count; first < last;) {
		const size_t middle = (first + last) / 2;

		if (member->stalls[middle].ended <= own.began)
			first = middle + 1;
		else
			last = middle;
	}
	for (size_t i = first; i < member->stall_count && member->stalls[i].began < own.ended;
	     i++) {
		const struct stall *other = &member->stalls[i];
		const uint64_t shared =
		        min_u64(own.ended, other->ended) - max_u64(own.began, other->began);

		if (2 * shared >= min_u64(own.ended - own.began, other->ended - other->began))
			return true;
	}
	return false;
}

static void compare_with_others(const struct member *member, struct outlier *outlier)
{
	const uint64_t began = soak_time(member, outlier->tsc);

	for_each_member(other, member->soak) {
		if (other == member || !was_watching(other, began))
			continue;
		outlier->others_watching++;
		outlier->others_stalled +=
		        stalled_too(other, (struct stall){began, began + outlier->ticks});
	}
	outlier->compared = true;
}

static int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int earliest_first(const void *left, const void *right)
{
	return order((*(struct outlier *const *)left)->tsc, (*(struct outlier *const *)right)->tsc);
}

static int worst_first(const void *left, const void *right)
{
	return order((*(struct outlier *const *)right)->ticks,
	             (*(struct outlier *const *)left)->ticks)
	               ?: earliest_first(left, right);
}

static void print_row(struct member *member, const struct outlier *outlier)
{
	struct record *row = report_row("outliers");

	record_number(row, "cpu", outlier->cpu);
	record_number(row, "tsc", outlier->tsc);
	record_number(row, "ticks", outlier->ticks);
	record_text(row, "cause", cause_names[outlier->cause]);
	record_number(row, "at_us",
	              soak_microseconds(soak_time(member, outlier->tsc) - member->soak->began));
	record_number(row, "ns", scale_u64(outlier->ticks, 1000 * NS_PER_MS, tsc_rate.hz));
	evidence_record(row, &member->findings->witness, &outlier->evidence);
	record_number(row, "others_stalled", outlier->others_stalled);
	record_number(row, "others_watching", outlier->others_watching);
	report_send(row);
	member->findings->printed++;
}

size_t soak_report_outliers(struct soak *soak, size_t most)
{
	size_t count = 0;

	for_each_measured(member, soak) {
		const struct outlier_store *store = &member->findings->outliers;

		for (struct outlier *each = store->items; each < store->items + store->count;
		     each++) {
			if (!each->compared)
				compare_with_others(member, each);
			soak->queue[count++] = each;
		}
	}
	if (most && count > most)
		qsort(soak->queue, count, sizeof(struct outlier *), worst_first);
	count = min_u64(count, most);
	qsort(soak->queue, count, sizeof(struct outlier *), earliest_first);
	for (size_t i = 0; i < count; i++) {
		for_each_measured(member, soak)
			if (member->cpu == soak->queue[i]->cpu)
				print_row(member, soak->queue[i]);
		soak->queue[i]->ticks = 0;
	}
	for_each_measured(member, soak)
		outlier_sweep(&member->findings->outliers);
	return count;
}
