#include "crd/names.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

unsigned name_bucket(const char *namespace, const char *cluster)
{
    char *key = mem_printf("%s/%s", namespace, cluster);
    unsigned bucket = hash32(key) % BUCKET_COUNT;
    free(key);
    return bucket;
}

char *name_of(struct arena *arena, const char *cluster, const char *suffix)
{
    return arena_printf(arena, "%s-es-%s", cluster, suffix);
}

char *name_of_set(struct arena *arena, const char *cluster, const char *group)
{
    char *name = name_of(arena, cluster, group);
    for (char *c = name; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

char *name_of_successor(struct arena *arena, const char *first, uint64_t hash)
{
    enum { DIGITS = 5 };
    return arena_printf(arena, "%.*s-%s", SET_NAME_MAX - DIGITS - 1, first, hash_format(hash).text + 16 - DIGITS);
}

char *name_of_stash(struct arena *arena, const char *set)
{
    return arena_printf(arena, "%s" STASH_SUFFIX, set);
}

char *name_of_pod(struct arena *arena, const char *set, int ordinal)
{
    return arena_printf(arena, "%s-%d", set, ordinal);
}

char *name_of_config(struct arena *arena, const char *set, uint64_t revision)
{
    return arena_printf(arena, "%s-es-config-%.10s", set, hash_format(revision).text);
}

char *name_of_grant(struct arena *arena, const char *host, const char *service, const char *guest_namespace,
                    const char *guest)
{
    return arena_printf(arena, "%s-es-%s-for.%s.%s", host, service, guest_namespace, guest);
}

int name_ordinal(const char *name)
{
    const char *dash = strrchr(name, '-');
    if (dash == NULL)
        return -1;
    size_t digits = strlen(dash + 1);
    if (digits == 0 || digits > 9 || strspn(dash + 1, "0123456789") != digits)
        return -1;
    return (int)strtol(dash + 1, NULL, 10);
}
