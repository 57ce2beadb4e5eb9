#include "tools/cpu/facts.h"

#include <inttypes.h>

#include "tools/each.h"
#include "tools/report/emit.h"

struct fact fact_text(const char *text)
{
	return fact_if(text, (struct fact){.kind = FACT_TEXT, .text = g_intern_string(text)});
}

struct fact fact_printf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	return fact_text(text);
}

struct fact fact_number(uint64_t number)
{
	return (struct fact){.kind = FACT_NUMBER,
	                     .text = fact_printf("%" PRIu64, number).text,
	                     .number = number};
}

struct fact fact_flag(bool flag)
{
	return (struct fact){.kind = FACT_FLAG, .text = flag ? "yes" : "no", .number = flag};
}

struct fact fact_hex(uint64_t value)
{
	return fact_printf("0x%" PRIx64, value);
}

struct fact fact_list(void)
{
	return (struct fact){.kind = FACT_LIST,
	                     .list = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
}

static void clear_fact(void *fact)
{
	g_clear_pointer(&((struct fact *)fact)->list, g_ptr_array_unref);
}

Facts *facts_new(void)
{
	Facts *facts = g_array_new(false, false, sizeof(struct fact));

	g_array_set_clear_func(facts, clear_fact);
	return facts;
}

static struct fact *find(const Facts *facts, const char *key)
{
	for (unsigned i = 0; i < facts->len; i++)
		if (strcmp(g_array_index(facts, struct fact, i).key, key) == 0)
			return &g_array_index(facts, struct fact, i);
	return NULL;
}

void facts_set(Facts *facts, const char *key, struct fact fact)
{
	struct fact *earlier = find(facts, key);

	fact.key = key;
	if (earlier)
		*earlier = fact;
	else
		g_array_append_val(facts, fact);
}

struct fact facts_get(const Facts *facts, const char *key)
{
	const struct fact *fact = find(facts, key);

	return fact ? *fact : UNKNOWN;
}

void facts_merge(Facts *facts, bool apply, Facts *more)
{
	for_each_element(struct fact, fact, more)
		facts_set(facts, fact->key, fact_if(apply, *fact));
	g_array_unref(more);
}

static void print_list(const struct fact *list, int width)
{
	for_each_pointer(Facts, item, list->list) {
		printf("%-*s", width, list->key);
		for_each_element(struct fact, fact, item)
			if (fact->text)
				printf("  %s=%s", fact->key, fact->text);
		putchar('\n');
	}
}

static void print_table(const Facts *facts)
{
	int width = 0;

	for_each_element(struct fact, fact, facts)
		width = MAX(width, (int)strlen(fact->key));
	for_each_element(struct fact, fact, facts) {
		if (fact->kind == FACT_LIST)
			print_list(fact, width);
		else if (fact->kind != FACT_UNKNOWN)
			printf("%-*s  %s\n", width, fact->key, fact->text);
	}
}

static void emit_facts(struct emitter *json, const Facts *facts)
{
	for_each_element(struct fact, fact, facts) {
		if (fact->kind == FACT_NUMBER) {
			emit_integer(json, fact->key, fact->number);
		} else if (fact->kind == FACT_FLAG) {
			emit_bool(json, fact->key, fact->number);
		} else if (fact->kind == FACT_LIST) {
			emit_open(json, fact->key, '[');
			for_each_pointer(Facts, item, fact->list) {
				emit_open(json, NULL, '{');
				emit_facts(json, item);
				emit_close(json, '}');
			}
			emit_close(json, ']');
		} else {
			emit_text(json, fact->key, fact->text);
		}
	}
}

void facts_print(Facts *facts, const char *format)
{
	struct emitter json;

	if (choose("--format", format, FACTS_FORMATS) == 0) {
		print_table(facts);
	} else {
		emit_begin_indented(&json, stdout);
		emit_facts(&json, facts);
		emit_end(&json);
	}
	g_array_unref(facts);
}
