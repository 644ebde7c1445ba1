/* A story is one fixed course of events, with all that Drover is expected to do in it. The checker watches too. */
#ifndef SIM_STORY_H
#define SIM_STORY_H

#include "tests/sim/sim.h"

struct story {
    const char *name;
    void (*play)(void);
};
#define STORY(story) .name = #story, .play = story
/* Each ends with an empty entry. */
extern const struct story backup_stories[], certificate_stories[], default_stories[], deletion_stories[],
    fault_stories[], forecast_stories[], limit_stories[], migration_stories[], mishap_stories[], outside_stories[],
    password_stories[], reconciler_stories[], rolling_stories[], scaling_stories[], storage_stories[];

extern int actions_seen;

void apply(const char *text);
void wait_s(int seconds);
void converge(const char *text);
/* `copies` has a digit for each shard. */
void given(const char *text, const char *copies);
/* All that Drover has done since the last look, with the cluster's prefix left out of names. */
void expect(const char *wanted);
/* Among other things. It is no look. */
void expect_did(const char *action);
void expect_status(const char *words);
void expect_true(bool holds, const char *what);
int node(const char *name);
void strike(const struct move_kind *fault, const char *pod);

#endif
