/* The fields of a sample under the manual's names, and judging one over a scene's samples. */
#pragma once

#include "tests/checks/ibs/scene.h"

enum field {
	COMP_TO_RET,
	TAG_TO_RET,
	RETURN,
	BRN_TAKEN,
	BRN_MISP,
	BRN_RET,
	BRN_FUSE,
	MICROCODE,
	BR_TARGET,

	DATA_SRC,
	DATA_SRC_HI,
	RMT_NODE,
	CACHE_HIT_ST,
	STRM_ST,
	RMT_SOCKET,

	LD_OP,
	ST_OP,
	DC_L1_TLB_MISS,
	DC_L2_TLB_MISS,
	DC_L1_TLB_HIT_2M,
	DC_L1_TLB_HIT_1G,
	DC_L2_TLB_HIT_2M,
	DC_L2_TLB_HIT_1G,
	DC_PAGE_SIZE,
	DC_MISS,
	DC_MIS_ACC,
	DC_WC_MEM_ACC,
	DC_UC_MEM_ACC,
	DC_LOCKED_OP,
	DC_MISS_NO_MAB_ALLOC,
	DC_LIN_ADDR_VALID,
	DC_PHY_ADDR_VALID,
	L2_MISS,
	SW_PF,
	MEM_WIDTH,
	OPEN_MEM_REQS,
	DC_MISS_LAT,
	TLB_REFILL_LAT,
	DC_LIN_AD,
	DC_PHYS_AD,
	LD_RESYNC,

	FETCH_LAT,
	FETCH_COMP,
	IC_MISS,
	PHY_ADDR_VALID,
	L1_TLB_PG_SZ,
	L1_TLB_MISS,
	L2_TLB_MISS,
	FETCH_L2_MISS,
	FETCH_OC_MISS,
	FETCH_L3_MISS,
	FETCH_PHYS_AD,
	ITLB_REFILL_LAT,
	FIELDS,
};

_Static_assert(FIELDS <= 64, "a set of fields is a word");

#define UNUSUAL                                                                          \
	(BIT(DC_MIS_ACC) | BIT(DC_WC_MEM_ACC) | BIT(DC_UC_MEM_ACC) | BIT(DC_LOCKED_OP) | \
	 BIT(SW_PF) | BIT(BRN_RET) | BIT(BRN_FUSE))

/* In how many of the samples a field must have its value. */
enum share {
	ALWAYS, /* what the instruction alone decides */
	MOSTLY, /* 3 in 4: a state that the scene sets up, and that an interrupt or SMI can upset */
	OFTEN,  /* 1 in 8: one that prefetching, or an instruction's other ops, can hide */
};

const char *field_name(enum field field);

/* False if the CPU lacks the field, an erratum spoils it, or this sample does not fill it. */
bool field_value(const struct raw_sample *sample, enum field field, uint64_t *value);

/* 0 if no sample has the field. */
uint64_t field_median(const struct samples *samples, enum field field);

/* It judges nothing where too few samples have the field. */
void expect_field(const struct samples *samples, enum field field, enum share share,
                  struct expected expected);

/* The same where what is expected follows from the rest of the sample. */
void expect_related(const struct samples *samples, enum field field, enum share share,
                    struct expected (*expected)(const struct raw_sample *sample));

/* Samples a plain load or store, which is nothing else wherever its data and its page are. */
const struct samples *sample_load(const struct scene *scene);
const struct samples *sample_store(const struct scene *scene);

/* Each field of the set, made with BIT(), is 0; or each is more. */
void expect_clear(const struct samples *samples, enum share share, uint64_t fields);
void expect_set(const struct samples *samples, enum share share, uint64_t fields);
