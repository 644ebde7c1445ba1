/* Converts between UTC and the clocks of a named time zone, with the C library and the system's zone files. */
#ifndef BASE_TIME_ZONE_H
#define BASE_TIME_ZONE_H

#include <stdbool.h>
#include <stdint.h>

/* Returns true for a name of the IANA database, such as Europe/Berlin. */
bool time_zone_exists(const char *zone);
/* A local time is counted like a Unix time, as if the zone's clocks showed UTC. A NULL zone is UTC. These two may be
 * called only from the main thread. A local time that the clocks skip or repeat still gives one instant. */
int64_t time_zone_to_local(const char *zone, int64_t unix_s);
int64_t time_zone_to_unix(const char *zone, int64_t local_s);

#endif
