/* What a record says about the instruction that caused it. */
#include <inttypes.h>

#include "kernel/test.h"
#include "tests/checks/pebs/scene.h"

#define PERIOD 1009
#define RECORDS 100
#define STRAYS 3 /* that fall in the start, the stop or an interrupt */
#define RFLAGS_ZF BIT(6)

static struct pebs_records *with_registers(struct event_attr *attr)
{
	*attr = pebs_loop_attr(PERIOD);
	attr->record_groups = pebs_caps()->groups & PEBS_GROUP_REGISTERS;
	return pebs_record_loop(open_here(*attr), RECORDS);
}

CHECK(pebs_ip, .name = "pebs.ip", .needs = has_pebs,
      .about = "A record names the sampled instruction, and its RIP is that of the next")
{
	const struct pebs_caps *caps = pebs_caps();
	struct event_attr attr;
	const struct pebs_records *records = with_registers(&attr);
	const bool of_branch = attr.config == HARDWARE_BRANCHES;
	const uintptr_t named = (uintptr_t)(pebs_is_exact(caps) ? pebs_loop_branch : pebs_loop_top);
	size_t right_ips = 0, right_rips = 0;

	for (const struct pebs_record *record = records->at; record < records->at + records->count;
	     record++) {
		right_ips += of_branch ? record->ip == named : is_in_pebs_loop(record->ip);
		right_rips += record->registers && pebs_register(caps->format, record, PEBS_RIP) ==
		                                           (uintptr_t)pebs_loop_top;
	}
	expect_that(right_ips, at_least(records->count - STRAYS),
	            "of %zu records, the number whose %s is that of the known loop's %s",
	            records->count, pebs_is_exact(caps) ? "eventing IP" : "RIP",
	            of_branch ? "only branch" : "instructions");
	if (of_branch && records->at[0].registers && caps->is_trap)
		expect_that(right_rips, at_least(records->count - STRAYS),
		            "of %zu records, the number whose RIP is the branch's target",
		            records->count);
}

static bool judge_registers(const struct pebs_record *record, uint64_t turns)
{
	static const char *const names[] = {"RCX", "RDX", "RBX", "RSI", "R8",  "R9",
	                                    "R10", "R11", "R12", "R13", "R14", "R15"};
	static const enum pebs_register first[] = {PEBS_RCX, PEBS_RDX, PEBS_RBX, PEBS_RSI};
	uint64_t values[PEBS_REGISTERS];
	bool right = true;

	for (enum pebs_register name = 0; name < PEBS_REGISTERS; name++)
		values[name] = pebs_register(pebs_caps()->format, record, name);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		right &= expect_that(
		        values[i < ARRAY_SIZE(first) ? first[i] : PEBS_R8 + i - ARRAY_SIZE(first)],
		        exactly_hex(PEBS_LOOP_PATTERN * (i + 1)), "a record's %s", names[i]);
	right &= expect_that(values[PEBS_RBP],
	                     exactly_hex(values[PEBS_RSP] + PEBS_LOOP_RBP_FROM_RSP),
	                     "a record's RBP, set from its RSP,");
	if (values[PEBS_RIP] != (uintptr_t)pebs_loop_top || !values[PEBS_RAX])
		return right;
	return right &&
	       expect_that(values[PEBS_RAX] + values[PEBS_RDI], exactly(turns),
	                   "the sum of a record's RAX and RDI, which count up and down,") &&
	       expect_that(values[PEBS_RFLAGS] & (RFLAGS_FIXED | RFLAGS_ZF),
	                   exactly_hex(RFLAGS_FIXED),
	                   "bits 1 and 6 of a record's RFLAGS after a taken JNZ");
}

static const char *has_registers(void)
{
	if (has_pebs())
		return has_pebs();
	return pebs_caps()->has_registers ? NULL
	                                  : "this PEBS does not record the general registers";
}

CHECK(pebs_registers, .name = "pebs.registers", .needs = has_registers,
      .about = "A record holds every general register as the sampled instruction left it")
{
	struct event_attr attr;
	const struct pebs_records *records = with_registers(&attr);
	size_t judged = 0;

	for (const struct pebs_record *record = records->at; record < records->at + records->count;
	     record++) {
		REQUIRE(record->registers,
		        "a record lacks the group of registers that was asked for");
		if (!is_in_pebs_loop(record->ip))
			continue;
		if (!judge_registers(record, records->turns))
			return;
		judged++;
	}
	expect_that(judged, at_least(RECORDS / 2), "the number of records in the known loop");
	if (pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL &&
	    !(*pebs_buffer().start & ARCH_64_BIT))
		test_fail("bit 30 of a record's header, which marks 64-bit mode, is 0, expected 1");
}

CHECK(pebs_tsc, .name = "pebs.tsc", .needs = has_pebs_tsc,
      .about = "The records' times rise, and lie within the run")
{
	const struct pebs_records *records =
	        pebs_record_loop(open_here(pebs_loop_attr(PERIOD)), RECORDS);
	uint64_t last = records->began;

	for (size_t i = 0; i < records->count; last = records->at[i++].tsc)
		require_that(records->at[i].tsc, between(last + 1, records->ended),
		             "the TSC of record %zu", i);
}

static const char *has_precise_misses(void)
{
	if (has_pebs() || pebs_is_exact(pebs_caps()))
		return has_pebs();
	return "before format 2, a record does not name a branch";
}

/* Starting and stopping mispredict too, so half is asked. */
CHECK(pebs_mispredict, .name = "pebs.mispredict", .needs = has_precise_misses,
      .about = "Precise samples of mispredictions name a known loop's one random branch")
{
	const struct event_attr attr = {.type = EVENT_TYPE_HARDWARE,
	                                .config = HARDWARE_BRANCH_MISSES};
	const struct scene scene = {SHOW(show_random_branch), .address = hot_word()};

	expect_that(sample_accesses(attr, scene)->count, at_least(SCENE_SAMPLES / 2),
	            "the number of samples of mispredictions at a random branch");
}
