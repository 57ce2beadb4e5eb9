#include "lib/code_module.h"

#include <stdio.h>
#include <strings.h>

#include "lib/record.h"

uint32_t code_module_crc(struct bytes bytes)
{
	const size_t start = offsetof(struct code_header, digest);

	return record_crc((const char *)bytes.data + start, bytes.size - start);
}

/* The host program wrote what the CRC covers, and the code runs in ring 0: it is trusted. */
bool code_module_open(struct code_module *module, struct bytes bytes, struct error *error)
{
	const struct code_header *header = (const void *)bytes.data;

	if (bytes.size < sizeof(*header) || header->crc != code_module_crc(bytes))
		return refuse(error, "the code module is damaged or cut short; copy it again");
	module->header = header;
	module->benchmarks = (const void *)(header + 1);
	module->symbols = (const void *)(module->benchmarks + header->benchmark_count);
	module->names = (const void *)(module->symbols + header->symbol_count);
	module->image = (const void *)(module->names + header->names_size);
	return true;
}

struct test code_benchmark_test(const struct code_benchmark *benchmark)
{
	struct test test = {.kind = TEST_MEASUREMENT, .scope = ON_EACH_TYPE, .on_request = true};

	snprintf(test.name, sizeof(test.name), CODE_TEST_PREFIX "%.*s", (int)CODE_MAX_NAME,
	         benchmark->name);
	return test;
}

const struct code_benchmark *code_module_find(const struct code_module *module, const char *name)
{
	const struct code_benchmark *found = NULL;

	for (size_t i = 0; name && module->header && i < module->header->benchmark_count; i++) {
		const struct code_benchmark *benchmark = &module->benchmarks[i];

		if (strcmp(benchmark->name, name) == 0)
			return benchmark;
		if (strcasecmp(benchmark->name, name) == 0)
			found = benchmark;
	}
	return found;
}

bool code_module_check_workload(const struct code_module *module, const struct options *options,
                                struct error *error)
{
	if (options->workload != WORKLOAD_OTHER || code_module_find(module, options->workload_name))
		return true;
	return refuse(error,
	              "workload=%s: expected mixed|spin|branches|chase|stream, or the NAME of a "
	              "function " CODE_FUNCTION_PREFIX "NAME in --code",
	              options->workload_name);
}
