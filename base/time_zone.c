#include "base/time_zone.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Adding a variable can move the environment while another thread reads it, and changing one cannot. This value is the
 * C library's own default. */
__attribute__((constructor)) static void add_variable(void)
{
    setenv("TZ", ":/etc/localtime", 0);
}

/* The C library takes a name that it does not know for UTC, so the file is looked at. */
bool time_zone_exists(const char *zone)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/_+-";
    if (*zone < 'A' || *zone > 'Z' || zone[strspn(zone, allowed)] != '\0')
        return false;
    char *path = mem_printf("%s/%s", text_or(getenv("TZDIR"), "/usr/share/zoneinfo"), zone);
    FILE *file = fopen(path, "rbe");
    char magic[5] = "";
    free(path);
    if (file == NULL)
        return false;
    bool is_zone = fgets(magic, sizeof(magic), file) != NULL && text_equal(magic, "TZif");
    fclose(file);
    return is_zone;
}

static int64_t convert(const char *zone, time_t seconds, bool to_local)
{
    if (zone == NULL)
        return seconds;
    char *before = mem_string(text_or(getenv("TZ"), ""));
    struct tm fields;
    setenv("TZ", zone, 1);
    tzset();
    if (to_local) {
        seconds += localtime_r(&seconds, &fields)->tm_gmtoff;
    } else {
        gmtime_r(&seconds, &fields)->tm_isdst = -1;
        seconds = mktime(&fields);
    }
    setenv("TZ", before, 1);
    free(before);
    return seconds;
}

int64_t time_zone_to_local(const char *zone, int64_t unix_s)
{
    return convert(zone, unix_s, true);
}

int64_t time_zone_to_unix(const char *zone, int64_t local_s)
{
    return convert(zone, local_s, false);
}
