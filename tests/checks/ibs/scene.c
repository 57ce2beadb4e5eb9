#include "tests/checks/ibs/scene.h"

#include "arch/x86/memory/memory.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"
#include "lib/random.h"

/* A fence or INVLPG is dozens of ops, and takes as many of the samples. */
#define MOST_SHOTS (64 * SCENE_SAMPLES)
#define WARM_UP_SHOTS 16
#define LEAST_OP_PERIOD 0x100
#define LEAST_FETCH_PERIOD 0x20
#define GIBS_TO_SEARCH 16

/* A page may cover only RAM, so for a large one try one stretch of memory after another. */
bool make_views(struct setting *setting, unsigned count, uint64_t page_size)
{
	for (uint64_t gib = 0; gib <= GIBS_TO_SEARCH; gib++) {
		unsigned made = 0;

		while (made < count && setting->memory &&
		       (setting->views[made] = map_with_page_size(setting->memory, page_size)))
			made++;
		if (made == count)
			return true;
		setting->memory = memory_borrow_in((struct range){gib * GIB, (gib + 1) * GIB},
		                                   PAGE_SIZE, LARGE_PAGE_SIZE);
	}
	return false;
}

static bool is_of_subject(const struct samples *samples, const struct raw_sample *sample)
{
	const uint64_t address = sample->regs[SAMPLE_ADDRESS];

	if (samples->scene->engine == &raw_op && ibs_has(IBS_CAP_RIP_INVALID) &&
	    (sample->regs[IBS_OP_REG_DATA] & IBS_DATA_RIP_INVALID))
		return false;
	return address >= samples->setting.subject.start && address < samples->setting.subject.end;
}

/* The period moves in steps of 16, and a lead-in of 3 instructions a turn fills the gaps. */
static void shoot(struct samples *samples, uint64_t control, uint64_t control2)
{
	static uint64_t random;
	const struct scene *scene = samples->scene;
	const bool op = scene->engine == &raw_op;
	const struct arming arming = {
	        .engine = scene->engine,
	        .period = op ? LEAST_OP_PERIOD + IBS_PERIOD_STEP * random_below(&random, 16)
	                     : LEAST_FETCH_PERIOD + IBS_PERIOD_STEP * random_below(&random, 8),
	        .control = control | (op ? count_ops_if_possible() : 0),
	        .control2 = control2,
	};
	const uint64_t lead_in = 1 + random_below(&random, IBS_PERIOD_STEP);
	struct setting *setting = &samples->setting;
	struct raw_sample *sample = &samples->all[samples->count];

	if (scene->prepare)
		scene->prepare(setting);
	arm(&arming);
	workload_load(lead_in, &random);
	setting->address = setting->code(SCENE_TURNS, setting->address);
	if (disarm(scene->engine, sample) && is_of_subject(samples, sample))
		samples->count++;
	samples->shots++;
	watchdog_feed();
}

struct samples *sample_scene(const struct scene *scene)
{
	struct samples *samples = test_memory(sizeof(*samples));
	struct setting *setting = &samples->setting;

	samples->scene = scene;
	setting->code = scene->code;
	setting->subject.start = (uintptr_t)scene->instruction;
	setting->subject.end = setting->subject.start + 1;
	setting->address = setting->memory = near_memory(PAGE_SIZE);
	samples->staged = !scene->set_up || scene->set_up(scene, setting);
	if (!samples->staged)
		return samples;
	if (scene->in_lower_half) {
		setting->code = (show_code *)((uintptr_t)setting->code - KERNEL_OFFSET);
		setting->subject.start -= KERNEL_OFFSET;
		setting->subject.end -= KERNEL_OFFSET;
	}
	mask_ibs_interrupt();
	while (samples->shots < WARM_UP_SHOTS)
		shoot(samples, 0, 0);
	samples->count = samples->shots = 0;
	while (samples->count < SCENE_SAMPLES && samples->shots < MOST_SHOTS)
		shoot(samples, 0, 0);
	/* Counting cycles, the tag can favour other instructions to the exclusion of this one. */
	expect_if(scene->engine == &raw_fetch || count_ops_if_possible(), samples->count,
	          at_least(1), "the number of samples, in %u periods, whose %s is that of %s",
	          samples->shots, scene->engine == &raw_op ? "IbsOpRip" : "IbsFetchLinAd",
	          scene->what);
	return samples;
}

struct samples *sample_filtered(const struct samples *unfiltered, uint64_t control,
                                uint64_t control2)
{
	struct samples *samples = test_memory(sizeof(*samples));

	samples->scene = unfiltered->scene;
	samples->setting = unfiltered->setting;
	while (samples->count < SCENE_SAMPLES && samples->shots < unfiltered->shots)
		shoot(samples, control, control2);
	return samples;
}
