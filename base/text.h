/* Strings, lists of names, and the hashes that name things. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/mem.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* These accept NULL, which equals only NULL and has no prefix or suffix. */
static inline bool text_equal(const char *a, const char *b)
{
    return a == b || (a != NULL && b != NULL && *a == *b && strcmp(a, b) == 0);
}
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_is_empty(const char *text);
const char *text_or(const char *text, const char *fallback);

/* Replaces each byte that is not part of valid UTF-8 with '?'. */
void text_make_utf8(char *text);
/* Users and servers must not be able to forge a line or steer a terminal. */
void text_blank_controls(char *text);

/* Returns the path from the root, without doubled or final slashes and "." or ".." parts. The root itself is "". */
const char *path_clean(struct arena *arena, const char *path);

/* Writes a number in decimal, at a fraction of the cost of printf(). */
struct decimal {
    char text[21];
};
struct decimal decimal_format(int64_t number);

typedef LIST(const char *) names;

bool names_have(const names *list, const char *name);
void names_add(struct arena *arena, names *list, const char *name); /* once; borrows the name */
void names_remove(names *list, const char *name);
char *names_join(struct arena *arena, const names *list, const char *separator);

/* FNV-1a. Its values are stored in object names and labels, so it can never change. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
uint32_t hash32(const char *text);
uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes);
uint64_t hash_text(uint64_t hash, const char *text); /* keeps "a","bc" apart from "ab","c", and NULL from "" */
uint64_t hash_number(uint64_t hash, uint64_t number);
/* Call this on each hash that goes into a sum. Otherwise small changes to two of them can cancel out. */
uint64_t hash_stir(uint64_t hash);

/* Sixteen hexadecimal digits. hash_parse() gives 0 for anything else. */
struct hash_hex {
    char text[17];
};
struct hash_hex hash_format(uint64_t hash);
uint64_t hash_parse(const char *text);

#endif
