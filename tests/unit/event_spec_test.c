#include "pmu/pure/event_spec.h"

#include <stdio.h>
#include <string.h>

#include "lib/random.h"
#include "pmu/pure/event_names.h"
#include "tests/unit/expect.h"

static struct event_list list;
static struct event_attr attr;
static struct event_route route;
static struct error error;

static const struct event_format formats[] = {
        {.name = "event", .mask = MASK(7, 0) | MASK(35, 32)},
        {.name = "edge", .mask = BIT(18)},
        {.name = "ldlat", .mask = MASK(11, 0), .in_config1 = true},
        {0},
};

/* The first event of the list, as it would reach PMU 9. */
static bool resolve(const char *text)
{
	if (!event_list_parse(&list, text, &error))
		return false;
	attr = list.specs[0].attr;
	if (list.specs[0].pmu[0] && !event_spec_resolve(list.specs, 9, formats, &attr, &error))
		return false;
	return event_route(&attr, &route, &error);
}

Test(event_spec, each_spelling_finds_its_route)
{
	static const struct {
		const char *text;
		struct event_route route;
	} cases[] = {
	        {"cycles", {0, EVENT_HARDWARE, 0}},
	        {"L1-dcache-load-misses", {0, EVENT_CACHE, 0x10000}},
	        {"r01c2", {0, EVENT_RAW, 0x1c2}},
	        {"branches/period=100000/k", {0, EVENT_HARDWARE, 4}},
	        {"LLC-store-miss", {0, EVENT_CACHE, 0x10102}},
	        {"node-prefetch", {0, EVENT_CACHE, 0x206}},
	        {"r01c2/name=x/", {0, EVENT_RAW, 0x1c2}},
	        {"cpu/r0x1a8/", {9, EVENT_RAW, 0x1a8}},
	        {"cpu_atom/instructions/", {9, EVENT_HARDWARE, 1}},
	        {"cpu/event=0x1cf,edge/", {9, EVENT_RAW, 0x1000400cf}},
	        {"CPU/Event=3/", {9, EVENT_RAW, 3}},
	        {"ibs_op//", {9, EVENT_RAW, 0}},
	        {"type=0/config=800000001/", {8, EVENT_HARDWARE, 1}},
	        {"type=6/config=0x800000001/", {8, EVENT_HARDWARE, 1}},
	        {"type=7/config=a00010002/", {10, EVENT_CACHE, 0x10002}},
	        {"type=8/config=c0/", {8, EVENT_RAW, 0xc0}},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_assert(resolve(cases[i].text), "%s", error.text);
		expect_eq(route.pmu_id, cases[i].route.pmu_id, "%s", cases[i].text);
		expect_eq(route.kind, cases[i].route.kind, "%s", cases[i].text);
		expect_eq(route.config, cases[i].route.config, "%s", cases[i].text);
	}
}

Test(event_spec, modifiers_periods_and_the_second_config)
{
	cr_expect(resolve("cycles:u"));
	cr_expect(attr.exclude_kernel);
	cr_expect(!attr.exclude_user);
	cr_expect(resolve("cpu/ldlat=256,period=5000/k"));
	cr_expect(attr.exclude_user);
	expect_eq(attr.config1, 256);
	expect_eq(attr.period, 5000);
}

Test(event_spec, each_common_term_sets_its_own_field)
{
	static const char *const common[] = {"config",   "Config1", "period",    "name",
	                                     "counters", "batch",   "as",        "no_pause",
	                                     "ip_only",  "freq",    "call-graph"};

	cr_assert(resolve("cpu/batch=7,counters=0x30,no_pause,config=10/P"), "%s", error.text);
	expect_eq(attr.batch, 7);
	expect_eq(attr.counters, 0x30);
	expect_eq(attr.config, 10, "with a PMU's name, a config is decimal");
	cr_expect(attr.no_pause && !attr.ip_only && attr.most_precise);
	cr_assert(resolve("cycles/ip_only,batch=0x100000000/"), "%s", error.text);
	cr_expect(attr.ip_only && !attr.no_pause);
	expect_eq(attr.batch, UINT32_MAX);
	cr_assert(resolve("mem-loads/ldlat=30,period=10/pp"), "%s", error.text);
	expect_eq(attr.alias, ALIAS_MEM_LOADS);
	expect_eq(attr.config1, 30);
	expect_eq(attr.period, 10);
	expect_eq(attr.precise_ip, 2);
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		cr_expect(event_is_common_term(common[i]), "%s", common[i]);
	cr_expect_not(event_is_common_term("umask"));
}

/* Whether the text is taken with so many letters in place of its %s. */
static bool takes_letters(const char *format, int count)
{
	char letters[1024] = "", text[1100];
	const int at = (int)strcspn(format, "%");

	memset(letters, 'x', (size_t)count);
	snprintf(text, sizeof(text), "%.*s%s%s", at, format, letters, format + at + 2);
	return event_list_parse(&list, text, &error);
}

Test(event_spec, a_name_that_would_be_cut_short_is_refused)
{
	static const struct {
		const char *format;
		int size;
	} cases[] = {
	        {"cpu/name=%s/", EVENT_LABEL_SIZE},
	        {"cpu/%s=1/", EVENT_NAME_SIZE},
	        {"%s//", sizeof(list.specs[0].pmu)},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_expect(takes_letters(cases[i].format, cases[i].size - 1), "%s", cases[i].format);
		cr_expect_not(takes_letters(cases[i].format, cases[i].size), "%s", cases[i].format);
		cr_expect_not(takes_letters(cases[i].format, 0), "%s", cases[i].format);
	}
}

Test(event_spec, commas_between_slashes_do_not_split_and_braces_group)
{
	cr_assert(event_list_parse(&list, "a/x=1,y=2/,{cycles,b/z/},branches", &error));
	assert_eq(list.count, 4);
	expect_text(list.specs[0].text, "a/x=1,y=2/");
	for (size_t i = 0; i < list.count; i++)
		expect_eq(list.specs[i].joins_previous, i == 2);
}

Test(event_spec, a_groups_modifiers_add_to_those_of_its_members)
{
	cr_assert(event_list_parse(&list, "named{cycles,instructions:u}:kD,branches", &error), "%s",
	          error.text);
	assert_eq(list.count, 3);
	for (size_t i = 0; i < list.count; i++) {
		expect_eq(list.specs[i].attr.exclude_user, i == 0, "event %zu", i);
		expect_eq(list.specs[i].attr.exclude_kernel, false, "event %zu", i);
	}
}

Test(event_spec, a_name_may_be_quoted_or_escaped)
{
	cr_assert(event_list_parse(
	                  &list, "cpu/name='A.B,c/d',edge/,cycles/period=7,name=x%2Cy,as=a%2Fb%2F/",
	                  &error),
	          "%s", error.text);
	assert_eq(list.count, 2);
	expect_text(list.specs[0].text, "A.B,c/d");
	expect_text(list.specs[0].written, "A.B,c/d");
	expect_text(list.specs[1].text, "x,y");
	expect_text(list.specs[1].written, "a/b/");
	expect_eq(list.specs[1].attr.period, 7);
}

Test(event_spec, a_short_name_means_a_family_of_pmus)
{
	cr_assert(event_list_parse(&list, "cpu//,amd_umc//,amd_umc_1//,ibs//,cha//", &error));
	cr_expect(event_spec_names(&list.specs[4], "uncore_cha_3"));
	cr_expect(event_spec_names(&list.specs[0], "cpu_atom"));
	cr_expect(event_spec_names(&list.specs[1], "amd_umc_11"));
	cr_expect_not(event_spec_names(&list.specs[2], "amd_umc_11"));
	cr_expect_not(event_spec_names(&list.specs[3], "ibs_op"));
}

Test(event_spec, a_refusal_names_the_cause)
{
	static const char *const cases[][2] = {
	        {"cycels", "'cycels'"},
	        {"cycles,", "missing"},
	        {"cycles:x", "u and k"},
	        {"cycles:pppp", "ppp is the most"},
	        {"cycles:G", "guests"},
	        {"cycles:h", "no ring"},
	        {"{cycles,branches}:S", "needs Linux"},
	        {"cycles/freq=4000/", "give a period"},
	        {"cycles/umask=1/", "not 'umask'"},
	        {"cpu/name=''/", "empty"},
	        {"{cycles", "closing brace"},
	        {"cpu/event=1", "closing slash"},
	        {"cpu/event=0x1000/", "12 bits"},
	        {"cpu/umask=1/", "takes event, edge, ldlat"},
	        {"type=6/config=1/", "needs a PMU id"},
	        {"type=1/config=0/", "no hardware event type"},
	        {"type=3/config=7/", "out of range"},
	        {"type=3/config=300/", "out of range"},
	        {"type=3/config=20000/", "out of range"},
	        {"type=0/config=a/", "the last is 9"},
	        {"type=x//", "32-bit number"},
	        {"type=0x100000004//", "32-bit number"},
	        {"{cycles,cycels}", "'cycels'"},
	        {"mem-stores/ldlat=30/", "not 'ldlat'"},
	        {"mem-loads-x", "unknown event"},
	        {"cycles-", "unknown event"},
	        {"LLC-loadsmisses", "unknown event"},
	        {"r", "unknown event"},
	        {"r1z", "unknown event"},
	        {"r10000000000000000", "unknown event"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_expect_not(resolve(cases[i][0]), "%s", cases[i][0]);
		expect_part(error.text, cases[i][1]);
	}
}

Test(event_spec, any_text_is_parsed_whole_or_refused_with_words)
{
	static const char *const tokens[] = {"cycles", "cpu", "/", "/",  ",", "{",     "}",
	                                     "event",  "=",   "7", ":u", "r", "type=", "config="};

	for (uint64_t seed = 0, round = 0; round < 20000; round++) {
		char text[200] = "";

		for (uint64_t used = 0, left = random_below(&seed, 12); left; left--)
			used += (uint64_t)snprintf(text + used, sizeof(text) - used, "%s",
			                           tokens[random_below(&seed, ARRAY_SIZE(tokens))]);
		error.text[0] = '\0';
		cr_assert(resolve(text) ? strstr(text, list.specs[list.count - 1].text) != NULL
		                        : error.text[0] != '\0',
		          "%s", text);
	}
}

Test(event_spec, generic_events_are_listed_as_perf_lists_them)
{
	char name[EVENT_GENERIC_NAME_SIZE], all[4096] = " ";

	for (size_t i = 0; event_generic_name(i, name); i++) {
		cr_expect(event_name_lookup(name, &attr), "%s", name);
		snprintf(all + strlen(all), sizeof(all) - strlen(all), "%s ", name);
	}
	expect_part(all, " L1-dcache-loads L1-dcache-load-misses L1-dcache-stores ");
	expect_part(all, " L1-icache-loads ");
	expect_part(all, " branch-loads branch-load-misses ");
	expect_part(all, " node-prefetches node-prefetch-misses ");
}
