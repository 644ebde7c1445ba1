/* Sorts and searches a LIST whose items are names, or structs that start with a name. */
#ifndef BASE_SORTED_H
#define BASE_SORTED_H

#include <stdlib.h>
#include <string.h>

static inline int compare_by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static inline void sort_by_name(void *items, int count, size_t item_bytes)
{
    if (count > 1)
        qsort(items, (size_t)count, item_bytes, compare_by_name);
}

static inline const void *search_by_name(const void *items, int count, size_t item_bytes, const char *name)
{
    return count > 0 ? bsearch(&name, items, (size_t)count, item_bytes, compare_by_name) : NULL;
}

#define SORT(list) sort_by_name((list).items, (list).count, sizeof(*(list).items))
/* The list must be sorted. The result is NULL if no item has the name. */
#define FIND(list, name)                                                                                               \
    ((const __typeof__(*(list).items) *)search_by_name((list).items, (list).count, sizeof(*(list).items), name))

#endif
