/* A stretch on a measured CPU: trials, each followed by a look at the evidence. */
#include "bench/soak/soak.h"

void soak_note_stall(struct member *member, uint64_t began, uint64_t ended)
{
	if (member->stall_count < SOAK_STALLS)
		member->stalls[member->stall_count++] =
		        (struct stall){soak_time(member, began), soak_time(member, ended)};
}

/* Begins to watch again, after printing or after the work that an outlier makes. */
static void resume(struct member *member)
{
	struct findings *findings = member->findings;

	findings->older = findings->newer;
	witness_look(&findings->witness, &findings->newer);
	if (findings->watched_until) {
		findings->unwatched += findings->newer.ended - findings->watched_until;
		findings->unwatched_smis += smis_between(&findings->older, &findings->newer);
	} else {
		findings->first_clock = findings->newer.clock;
		findings->unwatched =
		        soak_time(member, findings->newer.ended) - member->soak->began;
	}
	findings->watched_until = findings->newer.ended;
	findings->older = findings->newer;
	findings->chain = 0;
}

static void keep_outlier(struct member *member, const struct soak_sample *sample,
                         const struct snapshot *after)
{
	struct findings *findings = member->findings;
	/* A delay that began during the last look may be in that look's counts already. */
	const bool in_last_look = sample->began < findings->newer.ended;
	struct outlier outlier = {
	        .tsc = sample->began,
	        .ticks = sample->ticks,
	        .cpu = member->cpu,
	        .evidence = evidence_between(in_last_look ? &findings->older : &findings->newer,
	                                     after, sample->slept),
	};

	/* The CPU was awake then, and the older look takes in a whole earlier sleep. */
	if (in_last_look && findings->witness.residencies)
		outlier.evidence.stopped = outlier.evidence.deep_idle = 0;
	outlier.evidence.stopped = min_u64(outlier.evidence.stopped, sample->ticks);
	outlier.cause = outlier_cause(outlier.ticks, &outlier.evidence);
	findings->causes[outlier.cause]++;
	outlier_keep(&findings->outliers, &outlier);
	soak_note_stall(member, sample->began, sample->began + sample->ticks);
}

static void tally_sample(struct member *member, const struct soak_sample *sample)
{
	struct findings *findings = member->findings;
	const struct soak *soak = member->soak;
	const uint64_t since = soak_time(member, sample->began) - soak->stretch_began;
	uint64_t *slice = &findings->slices[min_u64(since / soak->slice, SOAK_SLICES - 1)];
	const uint64_t microseconds = soak_microseconds(sample->ticks);

	tally_add(&findings->all, sample->ticks);
	tally_add(&findings->batch, sample->ticks);
	*slice = max_u64(*slice, sample->ticks);
	if (microseconds < SOAK_MICROSECONDS)
		findings->microseconds[microseconds]++;
}

/* The last CPU to have its samples= ends the stretch. */
static void note_enough_samples(struct soak *soak)
{
	if (!__atomic_sub_fetch(&soak->short_of_samples, 1, __ATOMIC_RELAXED))
		ONCE(soak->stretch_ends) = 0;
}

static void take(struct member *member, const struct soak_sample *sample)
{
	struct findings *findings = member->findings;
	const bool is_outlier = sample->ticks > member->soak->threshold;
	struct snapshot after;

	witness_look(&findings->witness, &after);
	tally_sample(member, sample);
	if (is_outlier)
		keep_outlier(member, sample, &after);
	findings->taken.smis += smis_between(&findings->newer, &after);
	findings->taken.foreign += after.nmis - findings->newer.nmis;
	findings->older = findings->newer;
	findings->newer = after;
	findings->watched_until = findings->chain = sample->ended;
	if (is_outlier)
		resume(member);
	if (findings->all.count == member->soak->most_samples)
		note_enough_samples(member->soak);
}

static bool goes_on(const struct member *member)
{
	const struct soak *soak = member->soak;

	if (soak->driver)
		return ONCE(member->last_in_stretch) != soak->stretch;
	return !soak_stretch_is_over(member) || !member->findings->all.count;
}

void soak_watch(struct member *member)
{
	struct findings *findings = member->findings;
	const struct soak *soak = member->soak;
	struct soak_sample sample;

	/* The first trial would show the caches that printing has left cold. */
	findings->chain = 0;
	bool came = soak->kind->trial(member, &sample);

	findings->taken.warm_up++;
	resume(member);
	while (came && goes_on(member)) {
		came = soak->kind->trial(member, &sample);
		if (came && findings->all.count < soak->most_samples)
			take(member, &sample);
		else
			findings->chain = 0;
	}
	findings->taken.lost += !came;
}
