#include "tests/sim/story.h"

#include <stdio.h>
#include <string.h>

int actions_seen;

void apply(const char *text)
{
    struct desired_spec desired = desired_parse(text);
    if (desired.replace.pod[0] != '\0')
        user_names_claim(&desired, node(desired.replace.pod));
    user_apply(&desired);
}

void wait_s(int seconds)
{
    sim_run(SECONDS(seconds), NULL);
}

void converge(const char *text)
{
    apply(text);
    if (!verdict_converges())
        violate("it is blocked: %s", user_message());
}

void given(const char *text, const char *copies)
{
    process_start();
    converge(text);
    for (; *copies != '\0'; copies++)
        user_create_index(*copies - '0');
    wait_s(30);
    actions_seen = sim.actions.count;
}

static void replace_all(char *text, const char *old, const char *shorter)
{
    for (char *at; (at = strstr(text, old)) != NULL;) {
        char *rest = mempcpy(at, shorter, strlen(shorter));
        memmove(rest, at + strlen(old), strlen(at + strlen(old)) + 1);
    }
}

static const char *fresh_actions(void)
{
    names fresh = {sim.actions.items + actions_seen, sim.actions.count - actions_seen, 0};
    char *done = names_join(&sim.arena, &fresh, "; ");
    EACH_SET (set) {
        const char *end = strrchr(catalog.sets[set].name, '-');
        if (strlen(end) == strlen("-01234"))
            replace_all(done, end, "-*");
    }
    replace_all(done, CLUSTER "-es-", "");
    return done;
}

void expect(const char *wanted)
{
    if (!text_equal(fresh_actions(), wanted))
        violate("Drover did\n    %s\n  and not\n    %s", fresh_actions(), wanted);
    actions_seen = sim.actions.count;
}

void expect_did(const char *action)
{
    if (strstr(fresh_actions(), action) == NULL)
        violate("Drover did\n    %s\n  which lacks '%s'", fresh_actions(), action);
}

void expect_status(const char *words)
{
    if (strstr(user_message(), words) == NULL)
        violate("the status says '%s', and not '%s'", user_message(), words);
}

void expect_true(bool holds, const char *what)
{
    if (!holds)
        violate("it is not so that %s", what);
}

int node(const char *name)
{
    return catalog_find_node(arena_printf(&sim.arena, CLUSTER "-es-%s", name));
}

void strike(const struct move_kind *fault, const char *pod)
{
    nature_apply((struct move){.kind = fault, .subject = node(pod)});
}

static bool play(const struct story *story, bool tracing)
{
    sim_begin(1, tracing);
    actions_seen = 0;
    story->play();
    if (catalog.violation == NULL)
        verdict_rests();
    if (catalog.violation == NULL)
        printf("ok   %s\n", story->name);
    else
        printf("FAIL %s: %s\n", story->name, catalog.violation);
    sim_end();
    return catalog.violation == NULL;
}

int stories_play(const char *only)
{
    const struct story *const books[] = {backup_stories,  certificate_stories, default_stories,  deletion_stories,
                                         fault_stories,   forecast_stories,    limit_stories,    migration_stories,
                                         mishap_stories,  outside_stories,     password_stories, reconciler_stories,
                                         rolling_stories, scaling_stories,     storage_stories};
    int played = 0;
    int passed = 0;
    for (size_t i = 0; i < COUNT_OF(books); i++) {
        for (const struct story *story = books[i]; story->name != NULL; story++) {
            if (only != NULL && !text_starts(story->name, only))
                continue;
            played++;
            passed += play(story, only != NULL);
        }
    }
    return passed < played || played == 0;
}
