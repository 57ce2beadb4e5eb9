#include "kernel/fault_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "arch/x86/cpu/symbols.h"

static const char *const mnemonics[EXCEPTION_VECTORS] = {
        [0] = "#DE",  [1] = "#DB",  [3] = "#BP",  [6] = "#UD",  [7] = "#NM",
        [8] = "#DF",  [10] = "#TS", [11] = "#NP", [12] = "#SS", [13] = "#GP",
        [14] = "#PF", [17] = "#AC", [18] = "#MC",
};

static void describe_detail(const struct fault *fault, char *text, size_t size)
{
	if (fault->instruction && strcmp(fault->instruction, "WRMSR") == 0)
		snprintf(text, size, "WRMSR 0x%" PRIx32 " = 0x%" PRIx64, fault->index,
		         fault->value);
	else if (fault->instruction)
		snprintf(text, size, "%s 0x%" PRIx32, fault->instruction, fault->index);
	else if (fault->vector == VECTOR_PAGE_FAULT)
		snprintf(text, size, "address 0x%" PRIx64, fault->address);
	else
		snprintf(text, size, "vector %u, error code 0x%" PRIx64, fault->vector,
		         fault->error_code);
}

struct error fault_describe(const struct fault *fault)
{
	const struct symbol_text where = symbol_describe(fault->rip);
	struct error described;
	char detail[64];

	switch (fault->kind) {
	case FAULT_EXCEPTION:
		describe_detail(fault, detail, sizeof(detail));
		refuse(&described, "%s on CPU %u at %s: %s",
		       mnemonics[fault->vector] ?: "exception", fault->cpu, where.text, detail);
		break;
	case FAULT_TIMEOUT:
		refuse(&described, "time-out on CPU %u at %s", fault->cpu, where.text);
		break;
	case FAULT_CPU_LOST:
		refuse(&described, "CPU %u does not answer", fault->cpu);
		break;
	case FAULT_REFUSED:
		refuse(&described, "refused on CPU %u: %s", fault->cpu, fault->why);
		break;
	default:
		refuse(&described, "cancelled on CPU %u", fault->cpu);
		break;
	}
	return described;
}
