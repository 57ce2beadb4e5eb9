/* Values are taken as log(1 + x), so that a difference is a ratio and 0 is allowed. */
#include "tools/diff/shift.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/diff/student.h"

#define FALSE_DISCOVERY_RATE 0.01
#define TRIMMED_SHARE 0.15 /* of the batches, at each end */
#define LEAST_BATCHES 4
#define LEAST_BEYOND 5 /* samples past a quantile, for batches of any size to agree on it */
#define MOST_CORRELATION 0.8
#define MOST_CHANCE_OF_OUTRUNNING 1e-4 /* weaker evidence leaves the change unjudged */
#define ROUNDING 1e-12

/* Sums over the boots of one side. */
struct side {
	double boots;
	double value;                   /* the quantile of the whole run */
	double centre, centre_square;   /* the trimmed mean of the batches' quantiles */
	double variance, degrees;       /* of that mean, were the batches independent */
	double batches, correlation;    /* between neighbouring batches, weighted by their number */
	double least_batch, most_batch; /* in samples */
	bool lacks_batches;
};

static double square(double value)
{
	return value * value;
}

static int compare_doubles(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum / (double)count;
}

/* Yuen's estimate: a trimmed mean, whose variance comes from the values clamped to those kept. */
static void add_batches(struct side *side, double *values, size_t count)
{
	const size_t trimmed = (size_t)(TRIMMED_SHARE * (double)count), kept = count - 2 * trimmed;
	double sorted[STATS_MAX_BATCHES], squares = 0, products = 0;

	memcpy(sorted, values, count * sizeof(*values));
	qsort(sorted, count, sizeof(*sorted), compare_doubles);
	for (size_t i = 0; i < count; i++)
		values[i] = fmin(fmax(values[i], sorted[trimmed]), sorted[count - 1 - trimmed]);

	const double middle = mean(values, count), centre = mean(sorted + trimmed, kept);

	for (size_t i = 0; i < count; i++) {
		squares += square(values[i] - middle);
		products += i ? (values[i] - middle) * (values[i - 1] - middle) : 0;
	}
	side->centre += centre;
	side->centre_square += square(centre);
	side->variance += squares / (double)(kept * (kept - 1));
	side->degrees += (double)kept - 1;
	side->batches += (double)count;
	side->correlation += squares > ROUNDING ? (double)count * products / squares : 0;
}

static struct side summarise(struct observations observations, enum quantile quantile)
{
	struct side side = {.boots = (double)observations.count, .least_batch = INFINITY};

	for (size_t i = 0; i < observations.count; i++) {
		const struct stats *stats = &observations.boots[i].stats;
		const double scale = observations.boots[i].scale;
		double values[STATS_MAX_BATCHES];

		side.value += log1p((double)stats->quantiles[quantile] * scale);
		if (stats->batches < LEAST_BATCHES) {
			side.lacks_batches = true;
			continue;
		}
		for (size_t batch = 0; batch < stats->batches; batch++)
			values[batch] =
			        log1p((double)stats->batch_quantiles[quantile][batch] * scale);
		add_batches(&side, values, stats->batches);
		side.least_batch =
		        fmin(side.least_batch, (double)stats->count / (double)stats->batches);
		side.most_batch =
		        fmax(side.most_batch, (double)stats->count / (double)stats->batches);
	}
	return side;
}

static const double share_beyond[QUANTILE_KINDS] = {
        [QUANTILE_P50] = 0.5, [QUANTILE_P99] = 0.01, [QUANTILE_P999] = 0.001};

/* The share of a distribution that is expected below a batch's quantile, by nearest rank. */
static double expected_place(double batch, enum quantile quantile)
{
	if (quantile == QUANTILE_MIN)
		return 1 / (batch + 1);
	return ceil(batch * (1 - share_beyond[quantile])) / (batch + 1);
}

/*
 * A larger batch has a larger maximum, so extremes compare only between batches of one size, or
 * where the sizes work against the change that is seen. A slow machine stops at fewer samples.
 */
static bool comparable(const struct side *a, const struct side *b, enum quantile quantile)
{
	const double least = fmin(a->least_batch, b->least_batch);

	if (a->lacks_batches || b->lacks_batches)
		return false;
	if (fmax(a->most_batch, b->most_batch) <= 1.1 * least ||
	    least * share_beyond[quantile] >= LEAST_BEYOND)
		return true;

	const double rise = b->centre / b->boots - a->centre / a->boots;
	const double bias =
	        expected_place(b->most_batch, quantile) - expected_place(a->least_batch, quantile);

	return rise * bias < 0;
}

/* The least or the greatest value that the quantile has in any boot. */
static double extreme(struct observations side, enum quantile quantile,
                      double (*pick)(double, double))
{
	double value = NAN;

	for (size_t i = 0; i < side.count; i++)
		value = pick(value,
		             (double)side.boots[i].stats.quantiles[quantile] * side.boots[i].scale);
	return value;
}

/*
 * For a side with too few samples to have batches: a bound on the chance that half of its samples
 * lie above the other side's p99, or above its own quantile if that is higher. NAN if they do not.
 */
static double chance_of_outrunning(struct observations before, struct observations after,
                                   enum quantile quantile)
{
	const double beyond = share_beyond[QUANTILE_P99] + 1 / (double)before.boots[0].stats.count;
	const double bar = extreme(before, max_u64(quantile, QUANTILE_P99), fmax);
	double samples = 0;

	if (extreme(after, min_u64(quantile, QUANTILE_P50), fmin) <= bar)
		return NAN;
	for (size_t i = 0; i < after.count; i++)
		samples += (double)after.boots[i].stats.count;

	const double bound = pow(4 * beyond * (1 - beyond), samples / 2); /* Chernoff's */
	const double chance =
	        extreme(after, QUANTILE_MIN, fmin) > bar ? pow(beyond, samples) : bound;

	return chance <= MOST_CHANCE_OF_OUTRUNNING ? chance : NAN;
}

/* How many correlated batches are worth one independent one, if they follow an AR(1) process. */
static double inflation(const struct side *a, const struct side *b)
{
	const double batches = a->batches + b->batches;
	const double seen = (a->correlation + b->correlation) / batches;
	/* A short series understates its correlation by about this much. */
	const double bias = (1 + 4 * seen) / (batches / (a->boots + b->boots));
	const double correlation = fmin(fmax(seen + bias, 0), MOST_CORRELATION);

	return (1 + correlation) / (1 - correlation);
}

static double spread_of_boots(const struct side *side)
{
	return side->centre_square - square(side->centre) / side->boots;
}

/* The variance of the difference of the sides' means, with Satterthwaite's degrees of freedom. */
static double variance_of_change(const struct side *a, const struct side *b, double *degrees)
{
	const double factor = inflation(a, b), boots = a->boots + b->boots;
	const double within_a = factor * a->variance / square(a->boots);
	const double within_b = factor * b->variance / square(b->boots);
	const double variance = within_a + within_b;
	/* The last term is there because the correlation, too, is only an estimate. */
	const double doubt =
	        factor * (square(within_a) / a->degrees + square(within_b) / b->degrees) +
	        2 * square(variance) / (a->batches + b->batches);

	if (boots > 2) {
		const double between = (spread_of_boots(a) + spread_of_boots(b)) / (boots - 2) *
		                       (1 / a->boots + 1 / b->boots);

		if (between > variance) {
			*degrees = boots - 2;
			return between;
		}
	}
	*degrees = doubt > 0 ? square(variance) / doubt : 1;
	return variance;
}

struct shift shift_estimate(struct observations before, struct observations after,
                            enum quantile quantile)
{
	const struct side a = summarise(before, quantile), b = summarise(after, quantile);
	struct shift shift = {expm1(a.value / a.boots), expm1(b.value / b.boots), NAN, NAN};
	double degrees;

	if (!comparable(&a, &b, quantile)) {
		if (!a.lacks_batches)
			shift.chance = chance_of_outrunning(before, after, quantile);
		return shift;
	}

	/* Between two modes a whole run's quantile jumps by chance, so the batches must agree. */
	const double of_runs = b.value / b.boots - a.value / a.boots;
	const double of_batches = b.centre / b.boots - a.centre / a.boots;
	const double agreed = of_runs * of_batches > 0 ? fmin(fabs(of_runs), fabs(of_batches)) : 0;
	const double error = sqrt(variance_of_change(&a, &b, &degrees));

	shift.noise = expm1(error);
	shift.chance =
	        agreed > ROUNDING ? student_two_sided(agreed / fmax(error, ROUNDING), degrees) : 1;
	return shift;
}

double shift_change(const struct shift *shift)
{
	const double difference = shift->after - shift->before;

	return fabs(difference) > ROUNDING * shift->before ? difference / shift->before : 0;
}

static int compare_chances(const void *left, const void *right)
{
	const struct shift *const *a = left, *const *b = right;

	return compare_doubles(&(*a)->chance, &(*b)->chance);
}

/* The procedure of Benjamini and Hochberg. */
void shifts_judge(struct shift **shifts, size_t count)
{
	size_t known = 0;

	for (size_t i = 0; i < count; i++)
		if (!isnan(shifts[i]->chance))
			shifts[known++] = shifts[i];
	if (!known)
		return;
	qsort(shifts, known, sizeof(struct shift *), compare_chances);

	size_t real = known;

	while (real &&
	       shifts[real - 1]->chance > FALSE_DISCOVERY_RATE * (double)real / (double)known)
		real--;
	while (real)
		shifts[--real]->real = true;
}
