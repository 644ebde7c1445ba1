#include "budget/stages/rebalancing.h"

#include "budget/facts/migration.h"

/* Two large shards that move side by side take most of this at the engines' default rate. */
#define PATIENCE_MS (60 * MINUTE_MS)
#define HELD "none"

static struct step *set_rebalancing(struct planner *p, enum layer layer, const char *value)
{
    struct step *step = add_step(p, STEP_SET_REBALANCING, NULL);
    step->layer = layer;
    step->text = value;
    return step;
}

static bool is_noted(const struct engine *engine)
{
    return engine->metadata.rebalance[LAYER_TRANSIENT] != NULL || engine->metadata.rebalance[LAYER_PERSISTENT] != NULL;
}

/* Any value but `all` is the user's stricter one. So is any that they set while Drover's note is there. */
static void hold(struct planner *p)
{
    const struct engine *engine = p->engine;
    enum layer layer = engine->rebalance[LAYER_TRANSIENT] != NULL ? LAYER_TRANSIENT : LAYER_PERSISTENT;
    if (is_noted(engine) || strcasecmp(text_or(setting_in_effect(engine->rebalance), "all"), "all") != 0)
        return;
    p->journal->migration.holds_rebalancing = true;
    set_rebalancing(p, layer, HELD)->metadata = text_or(engine->rebalance[layer], "unset");
}

static void restore(struct planner *p)
{
    for (enum layer layer = LAYER_TRANSIENT; layer < WRITABLE_LAYERS; layer++) {
        const char *previous = p->engine->metadata.rebalance[layer];
        if (previous != NULL)
            set_rebalancing(p, layer, strcasecmp(previous, "all") == 0 ? previous : NULL)->unchanged =
                !text_equal(p->engine->rebalance[layer], HELD);
    }
    /* Until the state is recovered, the settings are empty whatever they will be. */
    p->journal->migration.holds_rebalancing &= is_noted(p->engine) || !p->engine->recovered;
}

bool rebalancing_has_timed_out(const struct planner *p)
{
    return p->journal->migration.deadline_ms != 0 && p->view->now_ms >= p->journal->migration.deadline_ms;
}

/* Rebalancing itself moves shards, so once it is back on, only a change in the number of pods counts as progress. */
static void renew_deadline(struct planner *p)
{
    struct migration_record *record = &p->journal->migration;
    int pods = 0;
    int copies = 0;
    EACH (replica, p->facts->replicas) {
        pods += is_to_be_scaled_down(replica) || replica->replacement != REPLACEMENT_NONE;
        copies += is_to_be_emptied(replica) ? replica->shards.count : 0;
    }
    if (record->deadline_ms != 0 && pods == record->pods && (copies >= record->copies || rebalancing_has_timed_out(p)))
        return;
    record->pods = pods;
    record->copies = copies;
    record->deadline_ms = p->view->now_ms + PATIENCE_MS;
}

static bool has_pod_that_waits(const struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (is_to_be_emptied(replica) && (!is_draining(p->granted, replica) || is_steered(p->journal, replica)))
            return p->engine->recoveries_max > 0;
    }
    return false;
}

static void record_bytes(struct planner *p)
{
    struct migration_record *record = &p->journal->migration;
    bool has_begun = false;
    bool has_more = false;
    EACH (replica, p->facts->replicas) {
        has_begun |= is_to_be_emptied(replica) && is_draining(p->granted, replica);
        has_more |= is_to_be_scaled_down(replica) || replica->replacement != REPLACEMENT_NONE;
    }
    int64_t left = migration_bytes_left(p->facts);
    if (!has_more) {
        record->bytes = record->began_ms = 0;
    } else if (has_begun && left / 4 * 3 > record->bytes) {
        /* Indexing adds a little all the time, and much more than that means that an edit has added pods. */
        record->bytes = left;
        record->began_ms = p->view->now_ms;
    }
}

void rebalancing_write(struct planner *p)
{
    struct migration_record *record = &p->journal->migration;
    record_bytes(p);
    if (!has_pod_that_waits(p)) {
        record->deadline_ms = record->pods = record->copies = 0;
        restore(p);
    } else if (ask(p, DEPTH_SHARDS) && p->engine->recovered) {
        renew_deadline(p);
        if (!rebalancing_has_timed_out(p))
            hold(p);
    }
}

void rebalancing_follow(struct planner *p)
{
    /* A failing write is tried again soon, and must not switch the setting each time. */
    bool is_halted_by_user = p->halted && p->view->failure == NULL;
    struct migration_record *record = &p->journal->migration;
    if (is_halted_by_user)
        *record = (struct migration_record){.holds_rebalancing = record->holds_rebalancing};
    if (is_halted_by_user || rebalancing_has_timed_out(p))
        restore(p);
}

void rebalancing_report_progress(struct planner *p)
{
    const struct migration_record *record = &p->journal->migration;
    int64_t left = p->facts->trusted ? migration_bytes_left(p->facts) : -1;
    p->plan.migration.is_known = record->bytes == 0;
    if (record->bytes == 0 || left < 0)
        return;
    p->plan.progress = migration_progress(record, left, p->view->now_ms);
    p->plan.has_progress = true;
    /* An estimate would only slip while the change waits for something else. */
    if (p->plan.phase != PHASE_MIGRATING)
        p->plan.progress.end_ms = 0;
}
