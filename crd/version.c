#include "crd/version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SUFFIX_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-+"

static bool take_number(const char **text, int *out)
{
    size_t digits = strspn(*text, DIGITS);
    if (digits == 0 || digits > 6 || (digits > 1 && **text == '0'))
        return false;
    *out = (int)strtol(*text, NULL, 10);
    *text += digits;
    return true;
}

static bool take_dotted_number(const char **text, int *out)
{
    if (**text != '.')
        return false;
    (*text)++;
    return take_number(text, out);
}

bool version_parse(const char *text, struct version *out)
{
    struct version version;
    if (text == NULL || !take_number(&text, &version.major) || !take_dotted_number(&text, &version.minor) ||
        !take_dotted_number(&text, &version.patch))
        return false;
    bool suffix = (*text == '-' || *text == '+') && text[1] != '\0' && text[strspn(text, SUFFIX_CHARACTERS)] == '\0';
    if (*text != '\0' && !suffix)
        return false;
    *out = version;
    return true;
}

struct version_text version_format(struct version version)
{
    struct version_text out;
    (void)snprintf(out.text, sizeof(out.text), "%d.%d.%d", version.major, version.minor, version.patch);
    return out;
}

static int order(int a, int b)
{
    return (a > b) - (a < b);
}

int version_compare(struct version a, struct version b)
{
    if (a.major != b.major)
        return order(a.major, b.major);
    return a.minor != b.minor ? order(a.minor, b.minor) : order(a.patch, b.patch);
}

bool version_at_least(struct version version, int major, int minor)
{
    return version_compare(version, (struct version){major, minor, 0}) >= 0;
}

bool version_is_zen1(enum distribution distribution, struct version version)
{
    return distribution == DISTRIBUTION_ELASTICSEARCH && version.major == 6;
}

/* The lowest minor of `major` from which nodes can roll to `to`, or -1 if Drover knows of none. */
static int last_minor_needed(enum distribution distribution, int major, struct version to)
{
    if (distribution == DISTRIBUTION_OPENSEARCH) {
        if (major == 1)
            return 0;
        return major == 2 ? 19 : -1;
    }
    switch (major) {
    case 6:
        return 8;
    case 7:
        return 17;
    case 8:
        return to.major == 9 && to.minor == 0 ? 18 : 19;
    default:
        return -1;
    }
}

int version_check_upgrade(enum distribution distribution, struct version from, struct version to, struct error *err)
{
    struct version_text old = version_format(from);
    struct version_text new = version_format(to);
    if (version_compare(to, from) < 0)
        return error_set(err, "cannot go from %s down to %s: the only way back is to restore a snapshot", old.text,
                         new.text);
    if (to.major == from.major)
        return 0;

    int minor = last_minor_needed(distribution, from.major, to);
    if (minor < 0)
        return error_set(err, "no upgrade path from %s to %s is known", old.text, new.text);
    if (from.minor < minor)
        return error_set(err, "cannot go from %s straight to %s: upgrade to %d.%d first", old.text, new.text,
                         from.major, minor);

    int next = from.major + 1;
    bool skips_a_major = to.major > next;
    bool from_6_to_7_0 = distribution == DISTRIBUTION_ELASTICSEARCH && from.major == 6 && to.minor == 0;
    if (skips_a_major || from_6_to_7_0) {
        minor = last_minor_needed(distribution, next, to);
        if (minor < 0)
            return error_set(err, "no upgrade path from %s to %s is known", old.text, new.text);
        return error_set(err, "cannot go from %s straight to %s: upgrade to %d.%d first", old.text, new.text, next,
                         minor);
    }
    /* 9.0 is older than 8.19, and cannot read what it wrote. */
    if (distribution == DISTRIBUTION_ELASTICSEARCH && from.major == 8 && from.minor >= 19 && to.minor == 0)
        return error_set(err, "cannot go from %s to %s, which was released before it: upgrade to 9.1 or later",
                         old.text, new.text);
    return 0;
}
