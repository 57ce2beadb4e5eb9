#include "kernel/attempt.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"
#include "nmi/nmi.h"

#define MOST_ATTEMPTS 3
/* A guest cannot see that it was not running, so any attempt this long may have held a stall. */
#define LONG_ENOUGH_TO_STALL (100 * MILLISECOND)
#define SHORTEST_LISTEN (50 * MILLISECOND)
#define LONGEST_LISTEN SECOND

/* A check can take a foreign NMI for its own, so one in an earlier test is evidence too. */
static bool run_has_unknown_nmis;

static uint64_t unknown_nmis(void)
{
	uint64_t sum = 0;

	for_each_cpu(cpu, &online_cpus)
		sum += nmi_counts_of(cpu).unknown;
	return sum;
}

void attempt_begin(struct attempt *attempt)
{
	attempt->made++;
	attempt->before = verdict;
	attempt->unknown_nmis = unknown_nmis();
	attempt->began = tsc_now();
}

/* A faulty PMU raises unknown NMIs too, but at most one more once it is off. */
static bool nmis_come_from_outside(uint64_t attempt_ticks)
{
	const uint64_t ticks = max_u64(4 * attempt_ticks, tsc_ticks(SHORTEST_LISTEN));
	const uint64_t before = unknown_nmis();

	watchdog_feed();
	delay_until(tsc_now() + min_u64(ticks, tsc_ticks(LONGEST_LISTEN)));
	return unknown_nmis() - before >= 2;
}

static void forget_failures(const struct attempt *attempt, const char *why)
{
	const uint64_t planted_nmis = verdict.planted_nmis;

	report_note("warning", "this failure does not count, since %s: %s", why,
	            verdict_failure(attempt->before.failures));
	verdict = attempt->before;
	verdict.planted_nmis = planted_nmis;
}

bool attempt_again(struct attempt *attempt, const struct test *test)
{
	const uint64_t ticks = tsc_now() - attempt->began;
	const uint64_t planted = verdict.planted_nmis - attempt->before.planted_nmis;
	const bool may_have_stalled =
	        boot_cpu_model.under_hypervisor && ticks > tsc_ticks(LONG_ENOUGH_TO_STALL);

	if (unknown_nmis() - attempt->unknown_nmis > planted)
		run_has_unknown_nmis = true;
	if (test->kind != TEST_CHECK || test->stage || verdict.failures == attempt->before.failures)
		return false;
	if (verdict.claims_any_nmi && !run_has_unknown_nmis)
		run_has_unknown_nmis = nmis_come_from_outside(ticks);
	if (run_has_unknown_nmis && attempt->made < MOST_ATTEMPTS) {
		forget_failures(attempt, "unknown NMIs have arrived, and the check runs again");
		return true;
	}
	if (run_has_unknown_nmis && nmis_come_from_outside(ticks)) {
		forget_failures(attempt, "NMIs keep arriving with every PMU off");
		verdict_skip("NMIs from outside spoiled every attempt; stop their source, such as "
		             "a watchdog of the firmware");
		return false;
	}
	if (may_have_stalled && attempt->made == 1) {
		forget_failures(attempt, "the guest may have stalled, and the check runs again");
		return true;
	}
	return false;
}
