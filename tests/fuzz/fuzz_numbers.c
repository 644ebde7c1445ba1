/* Quantities and versions. Each of two lines is read as both, and two versions as an upgrade. */
#include "base/text.h"
#include "crd/quantity.h"
#include "crd/version.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

/* A second opinion on a well-formed quantity, in floating point. */
static long double estimate(const char *text)
{
    static const char units[] = "num-kMGTPE";
    char *suffix;
    long double number = strtold(text, &suffix);
    if (*suffix == '\0')
        return number;
    const char *unit = strchr(units, *suffix == 'K' ? 'k' : *suffix);
    CHECK(unit != NULL);
    return number * powl(suffix[1] == 'i' ? 1024 : 1000, (long double)(unit - units - 3));
}

static void check_quantity(const char *text)
{
    int64_t value = -1;
    if (!quantity_parse(text, &value)) {
        CHECK(value == -1);
        return;
    }
    long double about = estimate(text);
    CHECK(value >= about * (1 - 1e-12L) && value <= ceill(about * (1 + 1e-12L)));
}

static bool read_version(const char *text, struct version *version)
{
    if (!version_parse(text, version))
        return false;
    struct version_text written = version_format(*version);
    CHECK(text_starts(text, written.text) && strchr("-+", text[strlen(written.text)]) != NULL);
    return true;
}

static void check_upgrade(enum distribution distribution, struct version from, struct version to)
{
    struct error err = {0};
    int order = version_compare(from, to);
    CHECK(order == -version_compare(to, from));
    if (succeeded(version_check_upgrade(distribution, from, to, &err), &err))
        CHECK(order <= 0 && to.major - from.major <= 1);
    else
        CHECK(order > 0 || to.major > from.major);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct span rest = {(const char *)data, bytes};
    struct version versions[2];
    bool both = true;
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        char *line = copy_of(take_line(&rest));
        check_quantity(line);
        both &= read_version(line, &versions[i]);
        free(line);
    }
    if (both) {
        check_upgrade(DISTRIBUTION_ELASTICSEARCH, versions[0], versions[1]);
        check_upgrade(DISTRIBUTION_OPENSEARCH, versions[0], versions[1]);
    }
    return 0;
}
