/* Allocation. Running out of memory aborts, so nothing here returns NULL for a size. */
#ifndef BASE_MEM_H
#define BASE_MEM_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Zeroed. The caller releases these with free(). */
void *mem_alloc(size_t bytes) __attribute__((returns_nonnull));
void *mem_resize(void *block, size_t bytes) __attribute__((returns_nonnull));
char *mem_string(const char *text); /* NULL for NULL */
char *mem_printf(const char *format, ...) PRINTF_LIKE(1);

/* Many allocations with one lifetime. A zeroed struct is an empty arena. */
struct arena {
    struct arena_chunk *chunks;
    bool tight; /* it is small and lives long, so it grows by little more than it needs */
};

void *arena_alloc(struct arena *arena, size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
void *arena_copy(struct arena *arena, const void *data, size_t bytes);                 /* followed by a zero byte */
char *arena_string(struct arena *arena, const char *text);                             /* NULL for NULL */
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
/* Joins texts, at a fraction of the cost of arena_printf(). `texts` ends with NULL, so none of them may be NULL. */
char *arena_concat(struct arena *arena, const char *const *texts);
#define CONCAT(arena, ...) arena_concat(arena, (const char *const[]){__VA_ARGS__, NULL})
size_t arena_bytes(const struct arena *arena); /* all that it has taken from the heap */
void arena_free(struct arena *arena);          /* leaves it empty and usable */

#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (size_t)(count)))

/* A growing array in an arena: LIST(struct pod) pods; *LIST_ADD(arena, pods) = pod; EACH (pod, pods) { ... }
 * Adding moves the items. The new one is zeroed. */
#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        int count, capacity;                                                                                           \
    }
#define LIST_ADD(arena, list)                                                                                          \
    ((list).items =                                                                                                    \
         arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof(__typeof__(*(list).items))),           \
     &(list).items[(list).count++])
/* Makes a list that was copied as a struct stop sharing its items. */
#define LIST_OWN_ITEMS(arena, list)                                                                                    \
    ((list).capacity = (list).count,                                                                                   \
     (list).items = arena_copy(arena, (list).items, sizeof(__typeof__(*(list).items)) * (size_t)(list).count))
#define EACH(item, list)                                                                                               \
    for (__typeof__(*(list).items) *item = (list).items; (list).count > 0 && (item) < (list).items + (list).count;     \
         (item)++)

void *arena_enlarge(struct arena *arena, const void *items, int count, int *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));

/* This is inline so that the compiler knows the size of the item that it clears. */
static inline void *arena_grow(struct arena *arena, void *items, int count, int *capacity, size_t item_bytes)
{
    if (items == NULL || count >= *capacity)
        items = arena_enlarge(arena, items, count, capacity, item_bytes);
    memset((char *)items + item_bytes * (size_t)count, 0, item_bytes);
    return items;
}

#endif
