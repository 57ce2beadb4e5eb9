/* JSON, written through yajl as it is made: no tree is built, and integers keep all 64 bits. */
#pragma once

#include <stdio.h>
#include <yajl/yajl_gen.h>

#include "tools/log/entry.h"

struct emitter {
	FILE *out;
	yajl_gen generator;
	bool indented;
};

/* The document is one object. */
void emit_begin(struct emitter *emitter, FILE *out);
void emit_begin_indented(struct emitter *emitter, FILE *out);
void emit_end(struct emitter *emitter);

/* `key` is NULL inside an array. */
void emit_open(struct emitter *emitter, const char *key, char bracket);
void emit_close(struct emitter *emitter, char bracket);

/* NULL is null. The text is UTF-8. */
void emit_text(struct emitter *emitter, const char *key, const char *text);
void emit_texts(struct emitter *emitter, const char *key, const GPtrArray *texts);
void emit_integer(struct emitter *emitter, const char *key, uint64_t value);
void emit_bool(struct emitter *emitter, const char *key, bool value);

/* To three decimal places; null if it is not finite. */
void emit_real(struct emitter *emitter, const char *key, double value);

void emit_field(struct emitter *emitter, const struct field *field);
