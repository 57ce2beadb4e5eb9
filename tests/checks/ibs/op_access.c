/* What op samples say about the kind, the size and the address of an access. */
#include "arch/x86/memory/pages.h"
#include "tests/checks/ibs/field.h"

#define KINDS (BIT(LD_OP) | BIT(ST_OP))
#define ADDRESSES_VALID (BIT(DC_LIN_ADDR_VALID) | BIT(DC_PHY_ADDR_VALID))

static bool at_offset(const struct scene *scene, struct setting *setting)
{
	setting->address = setting->memory + scene->parameter;
	return true;
}

static bool in_rom(const struct scene *scene, struct setting *setting)
{
	(void)scene;
	setting->address = uncached_word();
	return setting->address;
}

#define ACCESS(name, offset) OP_SCENE(name), .set_up = at_offset, .parameter = (offset)

const struct scene plain_add = {"an addition", OP_SCENE(show_add)};
const struct scene hot_load = {"an 8-byte load of a cached line", ACCESS(show_load_8, 0x128)};
const struct scene hot_store = {"an 8-byte store to a cached line", ACCESS(show_store_8, 0xed0)};
const struct scene streaming_store = {"a streaming store", OP_SCENE(show_store_streaming)};

/* The offsets set and clear each bit within a page. Some accesses end just where their line does.
 */
static const struct {
	struct scene scene;
	enum field kind;
	unsigned width; /* IbsOpMemWidth */
} accesses[] = {
        {{"a 1-byte load", ACCESS(show_load_1, 0xfff)}, LD_OP, 1},
        {{"a 2-byte load", ACCESS(show_load_2, 0xaaa)}, LD_OP, 2},
        {{"a 4-byte load", ACCESS(show_load_4, 0x554)}, LD_OP, 3},
        {{"an 8-byte load", ACCESS(show_load_8, 0x038)}, LD_OP, 4},
        {{"a 1-byte store", ACCESS(show_store_1, 0x555)}, ST_OP, 1},
        {{"a 2-byte store", ACCESS(show_store_2, 0xffe)}, ST_OP, 2},
        {{"a 4-byte store", ACCESS(show_store_4, 0x000)}, ST_OP, 3},
        {{"an 8-byte store", ACCESS(show_store_8, 0xaa8)}, ST_OP, 4},
};

CHECK(ibs_op_access, .name = "ibs.op.access", .needs = has_ibs_op,
      .about = "Loads and stores of each size show their kind, width and addresses; an addition "
               "none")
{
	const struct samples *add = sample_scene(&plain_add);

	expect_clear(add, ALWAYS,
	             KINDS | ADDRESSES_VALID | UNUSUAL | BIT(MEM_WIDTH) | BIT(DC_MISS));
	expect_clear(add, MOSTLY, BIT(MICROCODE));
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		const struct samples *samples = sample_scene(&accesses[i].scene);
		const void *address = samples->setting.address;

		expect_set(samples, MOSTLY, BIT(accesses[i].kind) | ADDRESSES_VALID);
		expect_clear(samples, ALWAYS, (KINDS & ~BIT(accesses[i].kind)) | UNUSUAL);
		expect_clear(samples, MOSTLY, BIT(MICROCODE) | BIT(LD_RESYNC) | BIT(STRM_ST));
		expect_field(samples, MEM_WIDTH, MOSTLY, exactly(accesses[i].width));
		expect_field(samples, DC_LIN_AD, ALWAYS, exactly_hex((uintptr_t)address));
		expect_field(samples, DC_PHYS_AD, ALWAYS, exactly_hex(ram_physical(address)));
	}
}

static const struct {
	struct scene scene;
	uint64_t set, clear;
} unusual[] = {
        {{"a load across two lines", ACCESS(show_load_8, 0x39)},
         BIT(DC_MIS_ACC),
         BIT(DC_LOCKED_OP)},
        {{"a store across two lines", ACCESS(show_store_2, 0x7f)}, BIT(DC_MIS_ACC), BIT(LD_OP)},
        {{"an addition to memory", OP_SCENE(show_add_to_memory)}, KINDS, UNUSUAL},
        {{"a locked addition", OP_SCENE(show_locked_add)},
         BIT(DC_LOCKED_OP),
         BIT(DC_MIS_ACC) | BIT(DC_UC_MEM_ACC)},
        {{"a load from uncached ROM", OP_SCENE(show_load_4), .set_up = in_rom},
         BIT(LD_OP) | BIT(DC_UC_MEM_ACC),
         BIT(ST_OP) | BIT(DC_MIS_ACC) | BIT(DC_LOCKED_OP)},
};

CHECK(ibs_op_attributes, .name = "ibs.op.attributes", .needs = has_ibs_op,
      .about =
              "Misaligned, locked, uncached, streaming and read-modify-write accesses show as such")
{
	for (size_t i = 0; i < ARRAY_SIZE(unusual); i++) {
		const struct samples *samples = sample_scene(&unusual[i].scene);

		expect_set(samples, OFTEN, unusual[i].set);
		expect_clear(samples, ALWAYS, unusual[i].clear);
	}
	if (ibs_has(IBS_CAP_STREAMING_STORE))
		expect_set(sample_scene(&streaming_store), OFTEN, BIT(STRM_ST));
}
