/* Helpers over jansson. A path is keys joined by '.', so a key that has a dot needs json_object_get(). */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Readers accept NULL and values of any type, and give NULL, false or the fallback for what is not there. */
json_t *json_at(const json_t *root, const char *path);
const char *json_text_at(const json_t *root, const char *path);
int64_t json_int_at(const json_t *root, const char *path, int64_t fallback);
bool json_true_at(const json_t *root, const char *path);
const char *json_text_of(const json_t *object, const char *key);
/* The first object in an array whose `key` is the string `value`. */
json_t *json_find(const json_t *array, const char *key, const char *value);

/* A string, whatever the bytes. NULL for NULL. */
json_t *json_of_text(const char *text);
json_t *json_of_names(const names *list);

/* The object at a path, made if it is missing or is something else. Borrowed from root. */
json_t *json_make_path(json_t *root, const char *path);
/* Sets a path, taking over the reference to value. A NULL value sets nothing. */
void json_put(json_t *root, const char *path, json_t *value);

/* An array's item, and its place in an order. The members are compared in turn. */
struct json_sort_key {
    int rank;
    const char *name;
    uint64_t tiebreak;
    json_t *item;
};
/* Sorts the array, given a key for each of its items. */
void json_sort(json_t *array, struct json_sort_key *keys);

/* Returns about how much memory the text's tree would take, which can be 80 times the text. It allocates nothing. */
size_t json_tree_bytes(const char *text, size_t bytes);
/* Makes json_parse() refuse a text whose tree would take more. 0, as at first, means no limit. It is for the whole
 * process, so call it before a second thread starts. */
void json_limit_trees(size_t bytes_max);
/* The caller releases the result with json_decref(). The error never quotes the text, which may be secret. */
json_t *json_parse(const char *text, size_t bytes, struct error *err);
/* For text that json_print() wrote. NULL for NULL. */
json_t *json_reparse(const char *text);
/* Compact. NULL for NULL. */
char *json_print(struct arena *arena, const json_t *value);
/* The same for equal values, whatever the order of their keys. Stored, so it can never change. */
uint64_t json_hash(uint64_t hash, const json_t *value);

#endif
