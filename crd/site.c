#include "crd/site.h"

#include "crd/names.h"
#include "crd/version.h"

#include <regex.h>
#include <string.h>

#define DAY_MS INT64_C(86400000)

struct lifetime lifetime_settle(struct lifetime given)
{
    int64_t valid_ms = given.valid_ms > 0 ? given.valid_ms : 365 * DAY_MS;
    int64_t usual_ms = valid_ms / 2 < 30 * DAY_MS ? valid_ms / 2 : 30 * DAY_MS;
    return (struct lifetime){valid_ms, given.renew_before_ms > 0 ? given.renew_before_ms : usual_ms};
}

/* From version 9 the default image is the UBI one. */
static const char *ubi_suffix(const char *version_text)
{
    struct version version = {0};
    version_parse(version_text, &version);
    if (version.major >= 9)
        return "";
    struct version renamed = version.major == 8 ? (struct version){8, 12, 0} : (struct version){7, 17, 16};
    return version_compare(version, renamed) < 0 ? "-ubi8" : "-ubi";
}

const char *site_image(struct arena *arena, const struct site *site, const char *registry, const char *folder,
                       const char *name, const char *version)
{
    bool ubi = site->ubi_only && text_equal(registry, ELASTIC_REGISTRY);
    return arena_printf(arena, "%s/%s/%s%s:%s", text_or(site->registry, registry), text_or(site->repository, folder),
                        name, ubi ? ubi_suffix(version) : text_or(site->image_suffix, ""), version);
}

/* -1 if the pattern is none. */
static int matches(const char *pattern, const char *text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return -1;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

bool site_is_pattern(const char *pattern)
{
    return *pattern != '\0' && matches(pattern, "") >= 0;
}

bool site_exposes_label(const struct site *site, const char *key)
{
    EACH (pattern, site->exposed_labels) {
        if (matches(*pattern, key) > 0)
            return true;
    }
    return text_equal(key, "kubernetes.io/hostname") || text_starts(key, "failure-domain.beta.kubernetes.io/") ||
           (text_starts(key, "topology.") && strchr(key, '/') != NULL);
}
