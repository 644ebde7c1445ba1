/* Cron schedules of five fields, as a Kubernetes CronJob takes them. */
#ifndef BASE_CRON_H
#define BASE_CRON_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELDS };

struct cron {
    uint64_t fields[CRON_FIELDS]; /* Each has a bit for every value that matches. */
    bool either_day;              /* Both fields for the day are restricted, so one match is enough. */
};

/* Also fails for a schedule that never comes, such as the 30th of February. */
int cron_parse(const char *text, struct cron *cron, struct error *err);
/* Returns the first scheduled time after the given one, or 0 if there is none. A NULL zone is UTC. */
int64_t cron_next_ms(const struct cron *cron, const char *zone, int64_t after_ms);

#endif
