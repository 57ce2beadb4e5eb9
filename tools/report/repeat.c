#include "tools/report/repeat.h"

#include "lib/options.h"

#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/"

static void add(GPtrArray *words, const char *word)
{
	g_ptr_array_add(words, word[strspn(word, PLAIN)] ? g_shell_quote(word) : g_strdup(word));
}

static void add_flag(GPtrArray *words, const char *flag, const char *value)
{
	add(words, flag);
	add(words, value);
}

/* The settings are "MACHINE seed=N [noisy] [guest] [FAULT] [delay=N] [disturb=LIST]". */
static void add_simulator(GPtrArray *words, const char *settings)
{
	static const char *const switches[] = {"noisy", "guest", NULL};
	static const char *const valued[] = {"seed", "delay", "disturb", NULL};
	g_auto(GStrv) parts = g_strsplit(settings, " ", 0);

	for (char **part = parts; *part; part++) {
		g_auto(GStrv) setting = g_strsplit(*part, "=", 2);
		g_autofree char *flag = g_strconcat("--", setting[0], NULL);

		if (part == parts)
			add_flag(words, "--sim", *part);
		else if (!**part || g_str_equal(*part, "seed=1"))
			continue;
		else if (g_strv_contains(switches, *part))
			add(words, flag);
		else if (!setting[1])
			add_flag(words, "--fault", *part);
		else if (g_strv_contains(valued, setting[0]))
			add_flag(words, flag, setting[1]);
	}
}

static void add_machine(GPtrArray *words, const struct run *run)
{
	g_autofree char *simulator = run_machine_text(run, "simulator");
	g_autofree char *hypervisor = run_machine_text(run, "hypervisor");
	g_autofree char *system = run_machine_text(run, "system");
	g_autofree char *cpus = run_machine_text(run, "cpus_listed");
	const bool tcg = hypervisor && g_str_has_prefix(hypervisor, "TCG");
	const bool kvm = hypervisor && g_str_has_prefix(hypervisor, "KVM") && system &&
	                 g_str_has_prefix(system, "QEMU");

	add(words, "pmuscope");
	if (!simulator && !tcg && !kvm) {
		add(words, "image");
		add_flag(words, "-o", "again.iso");
		return;
	}
	add(words, "run");
	if (simulator) {
		add_simulator(words, simulator);
		return;
	}
	add_flag(words, "--accel", tcg ? "tcg" : "kvm");
	if (cpus && !g_str_equal(cpus, "2"))
		add_flag(words, "--cpus", cpus);
}

/* A VMM's own words are left out, and so are the options that would run the profiler as well. */
static bool is_kept(const char *word, const char *test)
{
	static const char *const of_profiler[] = {"events",   "period", "branches",
	                                          "workload", "raw",    NULL};
	g_autofree char *name = g_ascii_strdown(word, (gssize)strcspn(word, "="));
	const struct option_help *option;

	if (g_strv_contains(of_profiler, name))
		return g_str_equal(test, "pmc.events") || g_str_has_prefix(test, "code.");
	for (size_t i = 0; (option = options_help(i)); i++)
		if (g_str_equal(option->name, name))
			return !g_str_equal(name, "tests");
	return false;
}

GPtrArray *repeat_words(const struct run *run, const char *test)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *options = run_machine_text(run, "options");
	g_auto(GStrv) given = g_strsplit(options ? options : "", " ", 0);
	g_autofree char *tests = g_strconcat("tests=", test, NULL);

	add_machine(words, run);
	if (g_str_equal(test, "code.asm"))
		add_flag(words, "--asm", "TEXT");
	else if (g_str_has_prefix(test, "code."))
		add_flag(words, "--code", "FILE");
	add(words, tests);
	for (char **word = given; *word; word++)
		if (is_kept(*word, test))
			add(words, *word);
	return words;
}

char *repeat_command(const struct run *run, const char *test)
{
	g_autoptr(GPtrArray) words = repeat_words(run, test);

	g_ptr_array_add(words, NULL);
	return g_strjoinv(" ", (char **)words->pdata);
}
