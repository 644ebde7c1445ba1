#include "operator/cli/site_flags.h"

#include "crd/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPENSHIFT_FIRST_USER 1000000000U
#define DURATION_MS_MIN INT64_C(60000)
#define DURATION_MS_MAX (INT64_C(100) * 365 * 86400000)

static int read_image_part(enum flag flag, const char *value, const char **part, struct error *err)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._:/";
    *part = *value != '\0' ? value : NULL;
    if (value[strspn(value, allowed)] != '\0' || strstr(value, "//") != NULL || text_ends(value, "/"))
        return error_set(err, "--%s: \"%s\" cannot be part of an image's name", flag_table[flag].name, value);
    return 0;
}

static int read_choice(enum flag flag, const char *value, const char *no, const char *yes, bool *out, struct error *err)
{
    *out = text_equal(value, yes);
    return *out || text_equal(value, no)
               ? 0
               : error_set(err, "--%s: \"%s\" is not %s or %s", flag_table[flag].name, value, no, yes);
}

/* OpenShift runs each pod, the operator's too, as a user from a range that it gives to the namespace. */
static int read_security_context(const char *value, struct site *site, struct error *err)
{
    if (text_equal(value, "auto-detect"))
        site->no_pod_security = getuid() >= OPENSHIFT_FIRST_USER && getenv("KUBERNETES_SERVICE_HOST") != NULL;
    else if (text_equal(value, "true") || text_equal(value, "false"))
        site->no_pod_security = text_equal(value, "false");
    else
        return error_set(err, "--set-default-security-context: \"%s\" is not true, false or auto-detect", value);
    return 0;
}

static int read_duration(enum flag flag, const char *value, int64_t *ms, struct error *err)
{
    if (duration_parse(value, ms) && *ms >= DURATION_MS_MIN && *ms <= DURATION_MS_MAX)
        return 0;
    return error_set(err, "--%s: \"%s\" is not a duration from a minute to 100 years, such as 720h",
                     flag_table[flag].name, value);
}

static int read_patterns(struct arena *arena, struct site *site, const char *list, struct error *err)
{
    for (char *rest = arena_string(arena, list); rest != NULL;) {
        const char *pattern = strsep(&rest, ",");
        if (!site_is_pattern(pattern))
            return error_set(err, "--exposed-node-labels: \"%s\" is not a regular expression", pattern);
        names_add(arena, &site->exposed_labels, pattern);
    }
    return 0;
}

int site_read_flag(struct arena *arena, struct site *site, enum flag flag, const char *value, struct error *err)
{
    switch (flag) {
    case FLAG_CONTAINER_REGISTRY:
        return read_image_part(flag, value, &site->registry, err);
    case FLAG_CONTAINER_REPOSITORY:
        return read_image_part(flag, value, &site->repository, err);
    case FLAG_CONTAINER_SUFFIX:
        site->ubi_only &= *value == '\0';
        return read_image_part(flag, value, &site->image_suffix, err);
    case FLAG_UBI_ONLY:
        site->ubi_only = text_equal(value, "true");
        return 0;
    case FLAG_IP_FAMILY:
        return read_choice(flag, value, "IPv4", "IPv6", &site->ipv6, err);
    case FLAG_SET_DEFAULT_SECURITY_CONTEXT:
        return read_security_context(value, site, err);
    case FLAG_EXPOSED_NODE_LABELS:
        return read_patterns(arena, site, value, err);
    case FLAG_SAME_NAMESPACE_REFS:
        site->same_namespace_links = text_equal(value, "true");
        return 0;
    case FLAG_CA_CERT_VALIDITY:
        return read_duration(flag, value, &site->authorities.valid_ms, err);
    case FLAG_CA_CERT_ROTATE_BEFORE:
        return read_duration(flag, value, &site->authorities.renew_before_ms, err);
    case FLAG_CERT_VALIDITY:
        return read_duration(flag, value, &site->certificates.valid_ms, err);
    case FLAG_CERT_ROTATE_BEFORE:
        return read_duration(flag, value, &site->certificates.renew_before_ms, err);
    default:
        return error_set(err, "unknown flag --%s", flag_table[flag].name);
    }
}

static bool is_always_due(struct lifetime given)
{
    struct lifetime lifetime = lifetime_settle(given);
    return lifetime.renew_before_ms >= lifetime.valid_ms;
}

int site_check(const struct site *site, struct error *err)
{
    if (is_always_due(site->authorities))
        return error_set(err, "--ca-cert-rotate-before must be less than --ca-cert-validity");
    return is_always_due(site->certificates) ? error_set(err, "--cert-rotate-before must be less than --cert-validity")
                                             : 0;
}
