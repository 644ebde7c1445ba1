#include "crd/names.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

unsigned name_bucket(const char *namespace, const char *cluster)
{
    struct arena arena = {0};
    unsigned bucket = hash32(CONCAT(&arena, namespace, "/", cluster)) % BUCKET_COUNT;
    arena_free(&arena);
    return bucket;
}

char *name_of(struct arena *arena, const char *cluster, const char *suffix)
{
    return CONCAT(arena, cluster, "-es-", suffix);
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

char *name_of_saved_set(struct arena *arena, const char *set)
{
    return arena_printf(arena, "%s" SAVED_SET_SUFFIX, set);
}

char *name_of_pod(struct arena *arena, const char *set, int ordinal)
{
    return CONCAT(arena, set, "-", decimal_format(ordinal).text);
}

char *name_of_config(struct arena *arena, const char *set, uint64_t revision)
{
    return arena_printf(arena, "%s-es-config-%.10s", set, hash_format(revision).text);
}

char *name_of_credential(struct arena *arena, const char *host, const char *service, const char *guest_namespace,
                         const char *guest)
{
    return arena_printf(arena, "%s-es-%s-for.%s.%s", host, service, guest_namespace, guest);
}

bool name_read_credential(struct arena *arena, const char *secret, const char *host, const char **guest_namespace,
                          const char **guest)
{
    char *rest = arena_string(arena, secret);
    const char *start = strsep(&rest, ".");
    *guest_namespace = strsep(&rest, ".");
    *guest = rest;
    return !text_is_empty(*guest) && (text_equal(start, name_of(arena, host, SUFFIX_TRANSPORT_SERVICE "-for")) ||
                                      text_equal(start, name_of(arena, host, SUFFIX_HTTP_SERVICE "-for")));
}

bool name_outlives_resource(const char *cluster, const char *secret)
{
    static const char *const suffixes[] = {SUFFIX_ELASTIC_USER, SUFFIX_INTERNAL_USERS,   SUFFIX_FILE_REALM,
                                           SUFFIX_HTTP_CA,      SUFFIX_HTTP_CERTS,       SUFFIX_HTTP_PUBLIC,
                                           SUFFIX_TRANSPORT_CA, SUFFIX_TRANSPORT_PUBLIC, SUFFIX_PASSWORD_HISTORY};
    if (!text_starts(secret, cluster) || !text_starts(secret + strlen(cluster), "-es-"))
        return false;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (text_equal(secret + strlen(cluster) + strlen("-es-"), suffixes[i]))
            return true;
    }
    return false;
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
