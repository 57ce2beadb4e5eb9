/*
 * A test's entry in the kernel image. The entries fill the ELF section CATALOG_SECTION, where
 * the host program reads their names.
 */
#pragma once

#include "lib/error.h"

#define CATALOG_SECTION ".catalog"

enum test_kind {
	TEST_CHECK,
	TEST_MEASUREMENT,
};

/* Which of the selected CPUs run a test, one after another. */
enum test_scope {
	ON_EACH_TYPE, /* the first of each core type; with cpus=all or a list, every one */
	ON_BOOT_CPU,  /* CPU 0, selected or not: the test goes to the CPUs it needs */
};

/* Work that options of its own ask for, such as events=. It runs under a test's name. */
struct stage {
	/* Once, before any test. False refuses the options, so that nothing runs. */
	bool (*plan)(struct error *error);
	/* A stage that is asked for always runs, and without tests= no test runs beside it. */
	bool (*is_asked_for)(void);
};

struct test {
	char name[40];
	char about[128];
	enum test_kind kind;
	enum test_scope scope;
	bool on_request; /* left out unless an option asks for it */
	bool named_only; /* only a glob that spells out its area selects it: not "*" */
	/* NULL if the test applies to this CPU. Else why not, and what to do about it. */
	const char *(*needs)(void);
	void (*run)(void);
	const struct stage *stage; /* NULL for an ordinary test */
} __attribute__((aligned(32)));

/* Whether the text begins as the name of a test does, with an area such as "nmi.". */
bool catalog_has_area(const char *text);

/* The order in which tests run and are listed: by area, interrupts first, then by name. */
int catalog_compare(const struct test *a, const struct test *b);

/*
 * The last of the comma-separated globs that matches the name decides; one that begins with '-'
 * leaves it out. A list that begins with such a glob starts from every test.
 */
bool catalog_selects(const char *globs, const char *name);

/* The same for a test, which may be `named_only`. */
bool catalog_selects_test(const char *globs, const struct test *test);

/* Refuses the first glob that matches no test, and a list that leaves none. NULL is every test. */
bool catalog_check_globs(const struct test *tests, size_t count, const char *globs,
                         struct error *error);
