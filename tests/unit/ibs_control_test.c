#include "pmu/ibs/pure/control.h"
#include "tests/unit/expect.h"

#include <string.h>

static struct ibs_request request;
static struct period period;
static struct error error;

static struct ibs_caps caps_of(unsigned family, unsigned model, uint32_t flags)
{
	return ibs_caps_of_model(
	        &(struct cpu_model){.vendor = VENDOR_AMD, .family = family, .model = model}, flags);
}

#define K10 caps_of(0x10, 0x02, 0x7)
#define ZEN2 caps_of(0x17, 0x31, 0x3ff)
#define ZEN4 caps_of(0x19, 0x11, 0xbff)
#define ZEN5 caps_of(0x1a, 0x02, 0x81bff)
#define ZEN6 caps_of(0x1a, 0x50, 0x9fbff)

/* The first control word, or 0 if the event is refused. */
static uint64_t op_control(struct ibs_caps caps, struct event_attr attr)
{
	if (!ibs_op_request(&caps, &attr, &request, &period, &error))
		return 0;
	return request.control | ibs_op_period_field(period_next(&period));
}

static uint64_t fetch_control(struct ibs_caps caps, struct event_attr attr)
{
	if (!ibs_fetch_request(&caps, &attr, &request, &period, &error))
		return 0;
	return request.control | ibs_fetch_period_field(period_next(&period));
}

#define OP(caps, ...) op_control(caps, (struct event_attr){__VA_ARGS__})
#define FETCH(caps, ...) fetch_control(caps, (struct event_attr){__VA_ARGS__})
#define EXPECT_REFUSED(control, words) \
	cr_expect(!(control) && strstr(error.text, words), "%s", error.text)

Test(ibs_control, periods_become_control_words)
{
	expect_eq(FETCH(ZEN4, .period = 100000), 0x000100000000186a);
	expect_eq(OP(ZEN4, .period = 0x90), 0x20009);
	expect_eq(OP(ZEN4, .period = 100000), 0x2186a);
	expect_eq(OP(ZEN4, .period = 0x100000), 0x120000);
	expect_eq(OP(ZEN4, .period = 0x1234560), 0x1223456);
	expect_eq(OP(ZEN4, .period = 0x7fffff0), 0x7f2ffff);
	expect_eq(OP(K10, .period = 0x100000), 0x20009, "20 bits need two pieces");
}

Test(ibs_control, with_no_period_max_count_gives_it)
{
	expect_eq(OP(ZEN4, .config = 0x1203456), 0x1223456);
	expect_eq(period.length, 0x1234560);
	cr_expect(FETCH(ZEN4, .config = 0x186a));
	expect_eq(period.length, 100000);
	expect_eq(OP(ZEN4, .config = 0x1203456, .period = 100000), 0x2186a);
}

Test(ibs_control, the_load_latency_filter_needs_l3_miss_only_on_zen5_alone)
{
	expect_eq(OP(ZEN5, .period = 100000, .config1 = 256), 0x880000000003186a);
	expect_eq(request.least_latency, 257);
	expect_eq(OP(ZEN6, .period = 100000, .config1 = 256), 0x880000000002186a);
}

Test(ibs_control, the_second_control_registers_order_their_filters_oppositely)
{
	cr_expect(OP(ZEN6, .exclude_user = true));
	expect_eq(request.control2, BIT(1));
	cr_expect(OP(ZEN6, .exclude_kernel = true));
	expect_eq(request.control2, BIT(2));
	cr_expect(FETCH(ZEN6, .exclude_user = true));
	expect_eq(request.control2, BIT(6));
	cr_expect(FETCH(ZEN6, .exclude_kernel = true));
	expect_eq(request.control2, BIT(5));
	cr_expect(FETCH(ZEN6, .config1 = 256));
	expect_eq(request.control2, 2 << 1);
}

Test(ibs_control, rearming_carries_the_random_bits_only_when_counting_ops)
{
	uint64_t arming = OP(ZEN4, .period = 100000, .config = BIT(19));

	expect_eq(arming | (0x000002c3000e186a & request.carried), 0x00000043000a186a);
	arming = OP(ZEN4, .period = 100000);
	expect_eq(arming | (0x000002c30006186a & request.carried), 0x2186a);
}

Test(ibs_control, a_sample_books_max_count_alone)
{
	const struct ibs_caps zen4 = ZEN4;
	const struct ibs_caps narrow = caps_of(0x10, 0x04, 0x1f);
	const struct ibs_caps k10 = K10;

	expect_eq(ibs_op_count(&zen4, 0x000002c30006186a), 100000);
	expect_eq(ibs_op_count(&zen4, 0x000002c30002186a), 707);
	expect_eq(ibs_op_count(&zen4, 0x0000000001263456), 0x1234560);
	expect_eq(ibs_op_count(&zen4, 0x0123456707f2ffff), 0x1234567);
	expect_eq(ibs_op_count(&narrow, 0x012345670002ffff), 0x34567);
	expect_eq(ibs_op_count(&k10, 0x000002c30002186a), 0);
	expect_eq(ibs_fetch_count(&zen4, 0x000700be088e088e), 35040);
	expect_eq(ibs_fetch_count(&zen4, 0x000100000010088e), 0x100);
}

static uint64_t config1_terms(const struct event_format *format, size_t count)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < count; i++)
		bits |= format[i].in_config1 ? format[i].mask : 0;
	cr_expect(!format[count].name);
	return bits;
}

Test(ibs_control, the_filters_terms_go_into_config1)
{
	expect_eq(config1_terms(ibs_op_formats, 4), 0x1fff);
	expect_eq(config1_terms(ibs_fetch_formats, 3), 0x7ff);
}

Test(ibs_control, a_refusal_names_the_limit)
{
	EXPECT_REFUSED(OP(ZEN4, .period = 0x8f), "144");
	EXPECT_REFUSED(OP(ZEN4, .config = 8), "144");
	EXPECT_REFUSED(FETCH(ZEN4, .period = 0xf), "16");
	EXPECT_REFUSED(OP(K10, .config = BIT(19)), "cnt_ctl needs CPUID Fn8000_001B EAX[4]");
	EXPECT_REFUSED(OP(K10, .config = BIT(20)), "EAX[6]");
	EXPECT_REFUSED(OP(ZEN2, .config = BIT(16)), "l3missonly");
	EXPECT_REFUSED(FETCH(ZEN2, .config = BIT(59)), "l3missonly");
	EXPECT_REFUSED(OP(ZEN4, .config1 = 256), "ldlat needs");
	EXPECT_REFUSED(OP(ZEN5, .config1 = 127), "128 to 2048");
	EXPECT_REFUSED(OP(ZEN5, .config1 = 2049), "128 to 2048");
	EXPECT_REFUSED(FETCH(ZEN6, .config1 = 1921), "128 to 1920");
	EXPECT_REFUSED(OP(ZEN5, .exclude_kernel = true), "privilege filter");
	EXPECT_REFUSED(OP(ZEN4, .config = BIT(18)), "only the bits");
}

Test(ibs_caps, errata_follow_the_model)
{
	static const struct {
		unsigned family, model;
		const char *errata;
	} cases[] = {
	        {0x10, 0x02, "420"},     {0x15, 0x02, "717,718,719"},
	        {0x15, 0x13, "718,719"}, {0x15, 0x30, ""},
	        {0x17, 0x31, ""},        {0x19, 0x01, "1197,1238,1293,1347"},
	        {0x19, 0x21, ""},        {0x1a, 0x44, "1606"},
	        {0x1a, 0x50, ""},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct ibs_caps caps = caps_of(cases[i].family, cases[i].model, 0x3ff);
		const struct name_list errata = ibs_errata_names(&caps);

		expect_text(errata.text, cases[i].errata);
	}
}

Test(ibs_caps, flags_that_are_not_valid_mean_the_first_features)
{
	expect_eq(caps_of(0x10, 0x02, 0x3fe).features, 0x7);
	expect_eq(caps_of(0x10, 0x02, 0x3fe).op_max_period, 0xffff0);
}

struct part {
	unsigned family;
	bool has_ibs, guest;
};

static struct cpuid_regs query(const void *context, uint32_t leaf, uint32_t subleaf)
{
	const struct part *part = context;

	(void)subleaf;
	if (leaf == 0 || leaf == 0x80000000)
		return (struct cpuid_regs){leaf + 0x1f, 0x68747541, 0x444d4163, 0x69746e65};
	if (leaf == 1)
		return (struct cpuid_regs){(part->family - 15) << 20 | 0xf00,
		                           .ecx = part->guest * BIT(31)};
	return (struct cpuid_regs){leaf == 0x8000001b ? 0xbff : 0,
	                           .ecx = leaf == 0x80000001 && part->has_ibs ? BIT(10) : 0};
}

#define FROM_CPUID(...) \
	ibs_caps_from_cpuid(&(struct cpuid_source){query, &(struct part){__VA_ARGS__}})

Test(ibs_caps, a_machine_without_ibs_is_told_why)
{
	expect_eq(FROM_CPUID(0x19, true).features, 0xbff);
	expect_part(FROM_CPUID(0x19, .guest = true).absent, "hypervisor");
	expect_part(FROM_CPUID(0x10).absent, "firmware");
	expect_part(FROM_CPUID(0x0f).absent, "family 10h");
}
