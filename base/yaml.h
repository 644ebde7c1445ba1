/* YAML, read as kubectl reads it. JSON is YAML too. */
#ifndef BASE_YAML_H
#define BASE_YAML_H

#include "base/buf.h"
#include "base/json.h"

/* For one text. An alias counts as a copy of what it names. */
enum {
    YAML_BYTES_MAX = 16 << 20,
    YAML_DEPTH_MAX = 100,
    YAML_NODES_MAX = 500000,
};

/* An array of the text's documents, empty ones left out, or NULL. The caller releases it with json_decref().
 * An error starts with its line, and never quotes a value. */
json_t *yaml_read(const char *text, size_t bytes, struct error *err);
/* The same, and on success sets *places to an array with one item for each document, for yaml_line().
 * The caller releases that too. */
json_t *yaml_read_placed(const char *text, size_t bytes, json_t **places, struct error *err);
/* The line, from 1, of a path such as spec.nodeSets[0].config.node.roles, however its dots are divided among keys.
 * For a path that is not there, the line of the nearest parent that is. */
int yaml_line(const json_t *place, const char *path);
/* Calls `visit` for each key that a mapping has twice with different values. The document has the later value. */
typedef void yaml_repeat_visitor(void *context, const char *path, int line, int earlier_line);
void yaml_each_repeat(const json_t *place, yaml_repeat_visitor *visit, void *context);

/* Appends one document, in block style, that reads back as the same value. (As in kubectl, 1.0 reads back as 1.) */
void yaml_write(struct buf *out, const json_t *value);

#endif
