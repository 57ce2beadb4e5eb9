/*
 * One kind of `pmuscope decode`, declared beside its code:
 *
 *	DECODER(lbr, .name = "lbr", .registers = REGISTERS("format", "from", "to", "info"))
 *	{
 *		Facts *facts = facts_new();
 *
 *		facts_set(facts, "from", fact_hex(input->values[1]));
 *		return facts;
 *	}
 */
#pragma once

#include "lib/cpuid.h"
#include "tools/cpu/facts.h"

#define DECODER_MAX_REGISTERS 16

struct decoder_input {
	const char *cpu_name; /* as the user gave it, for messages */
	struct cpuid_source cpu;
	uint64_t values[DECODER_MAX_REGISTERS]; /* in the order of `registers`; 0 if not given */
	uint64_t given;                         /* a bit for each */
};

struct decoder {
	const char *name;
	const char *const *registers;
	/* It dies if the CPU lacks the feature or a register is missing. */
	Facts *(*decode)(const struct decoder_input *input);
};

#define REGISTERS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define DECODER(word, ...)                                                                   \
	static Facts *decode_##word(const struct decoder_input *input);                      \
	static const struct decoder decoder_##word = {.decode = decode_##word, __VA_ARGS__}; \
	__attribute__((constructor)) static void register_##word(void)                       \
	{                                                                                    \
		decoder_register(&decoder_##word);                                           \
	}                                                                                    \
	static Facts *decode_##word(const struct decoder_input *input)

void decoder_register(const struct decoder *decoder);
