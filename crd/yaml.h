/* YAML, read as kubectl reads it. JSON is YAML too. */
#ifndef CRD_YAML_H
#define CRD_YAML_H

#include "base/buf.h"
#include "base/json.h"

/* An array of the text's documents, empty ones left out, or NULL. The caller releases it with json_decref(). */
json_t *yaml_read(const char *text, size_t bytes, struct error *err);
/* Appends one document, in block style, that reads back as the same value. */
void yaml_write(struct buf *out, const json_t *value);

#endif
