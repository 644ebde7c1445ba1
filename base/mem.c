#include "base/mem.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Chunks double up to a ceiling. */
enum { CHUNK_BYTES_TIGHT = 176, CHUNK_BYTES_MIN = 512, CHUNK_BYTES_MAX = 64 * 1024 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t used, size;
    alignas(max_align_t) char data[];
};

static void *or_abort(void *block)
{
    if (block == NULL) {
        (void)fputs("drover: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *mem_alloc(size_t bytes)
{
    return or_abort(calloc(1, bytes > 0 ? bytes : 1));
}

void *mem_resize(void *block, size_t bytes)
{
    return or_abort(realloc(block, bytes > 0 ? bytes : 1));
}

char *mem_string(const char *text)
{
    return text != NULL ? or_abort(strdup(text)) : NULL;
}

char *mem_printf(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return or_abort(length < 0 ? NULL : text);
}

static void *take(struct arena *arena, size_t bytes, size_t alignment)
{
    struct arena_chunk *chunk = arena->chunks;
    size_t offset = chunk != NULL ? (chunk->used + alignment - 1) & ~(alignment - 1) : 0;
    if (chunk == NULL || offset > chunk->size || bytes > chunk->size - offset) {
        size_t size = chunk != NULL ? chunk->size * 2 : CHUNK_BYTES_MIN;
        size = size > CHUNK_BYTES_MAX ? CHUNK_BYTES_MAX : size;
        size = arena->tight ? CHUNK_BYTES_TIGHT : size;
        /* A chunk that is full at once goes behind the one that has room left. */
        struct arena_chunk **link = bytes >= size && chunk != NULL ? &chunk->next : &arena->chunks;
        size = size < bytes ? bytes : size;
        chunk = or_abort(malloc(sizeof(*chunk) + size));
        *chunk = (struct arena_chunk){.next = *link, .size = size};
        *link = chunk;
        offset = 0;
    }
    chunk->used = offset + bytes;
    return chunk->data + offset;
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
    return memset(take(arena, bytes, alignof(max_align_t)), 0, bytes);
}

static char *copy_aligned(struct arena *arena, const void *data, size_t bytes, size_t alignment)
{
    char *copy = take(arena, bytes + 1, alignment);
    if (bytes > 0)
        memcpy(copy, data, bytes);
    copy[bytes] = '\0';
    return copy;
}

void *arena_copy(struct arena *arena, const void *data, size_t bytes)
{
    return copy_aligned(arena, data, bytes, alignof(max_align_t));
}

char *arena_string(struct arena *arena, const char *text)
{
    return text != NULL ? copy_aligned(arena, text, strlen(text), 1) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    /* glibc counts what does not fit one byte at a time, so this has room for a whole manifest. */
    char short_text[8192];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(short_text, sizeof(short_text), format, args);
    size_t bytes = length > 0 ? (size_t)length : 0;
    char *text;
    if (bytes < sizeof(short_text)) {
        text = copy_aligned(arena, short_text, bytes, 1);
    } else {
        text = take(arena, bytes + 1, 1);
        (void)vsnprintf(text, bytes + 1, format, again);
    }
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

char *arena_concat(struct arena *arena, const char *const *texts)
{
    size_t bytes = 1;
    for (const char *const *text = texts; *text != NULL; text++)
        bytes += strlen(*text);
    char *joined = take(arena, bytes, 1);
    *joined = '\0';
    for (char *end = joined; *texts != NULL; texts++)
        end = stpcpy(end, *texts);
    return joined;
}

void *arena_enlarge(struct arena *arena, const void *items, int count, int *capacity, size_t item_bytes)
{
    *capacity = count < 2 ? 4 : count * 2;
    void *larger = take(arena, item_bytes * (size_t)*capacity, alignof(max_align_t));
    if (items != NULL)
        memcpy(larger, items, item_bytes * (size_t)count);
    return larger;
}

size_t arena_bytes(const struct arena *arena)
{
    size_t bytes = 0;
    for (const struct arena_chunk *chunk = arena->chunks; chunk != NULL; chunk = chunk->next)
        bytes += sizeof(*chunk) + chunk->size;
    return bytes;
}

void arena_free(struct arena *arena)
{
    /* The arena may itself live in one of its chunks. */
    struct arena_chunk *chunk = arena->chunks;
    arena->chunks = NULL;
    while (chunk != NULL) {
        struct arena_chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}
