#include "lib/cpuset.h"

#include <stdio.h>
#include <string.h>

#include "lib/number.h"

unsigned cpuset_next(const struct cpuset *set, unsigned from)
{
	for (; from < MAX_CPUS; from = (from / 64 + 1) * 64) {
		const uint64_t rest = set->words[from / 64] >> (from % 64);

		if (rest)
			return from + (unsigned)__builtin_ctzll(rest);
	}
	return MAX_CPUS;
}

unsigned cpuset_count(const struct cpuset *set)
{
	unsigned count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		count += (unsigned)__builtin_popcountll(set->words[i]);
	return count;
}

bool cpuset_parse(struct cpuset *set, const char *list)
{
	*set = (struct cpuset){0};
	for (;; list++) {
		uint64_t first;

		if (!number_scan(&list, &first))
			return false;
		uint64_t last = first;

		if (*list == '-') {
			list++;
			if (!number_scan(&list, &last))
				return false;
		}
		if (first > last || last >= MAX_CPUS)
			return false;
		for (uint64_t cpu = first; cpu <= last; cpu++)
			cpuset_add(set, (unsigned)cpu);
		if (*list != ',')
			return !*list;
	}
}

const char *cpuset_format(const struct cpuset *set, char *list, size_t size)
{
	static const char cut[] = "...";
	size_t used = 0;

	list[0] = '\0';
	for (unsigned first = cpuset_next(set, 0); first < MAX_CPUS;) {
		unsigned last = first;
		char range[32];

		while (last + 1 < MAX_CPUS && cpuset_has(set, last + 1))
			last++;
		const size_t length =
		        (size_t)snprintf(range, sizeof(range), last > first ? "%s%u-%u" : "%s%u",
		                         used ? "," : "", first, last);

		if (used + length + sizeof(cut) > size) {
			memcpy(list + used, cut, sizeof(cut));
			break;
		}
		memcpy(list + used, range, length + 1);
		used += length;
		first = cpuset_next(set, last + 1);
	}
	return list;
}
