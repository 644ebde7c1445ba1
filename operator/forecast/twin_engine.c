/* The twin's engine: its nodes, its settings, and who votes and leads. */
#include "operator/forecast/twin.h"

#include <stdlib.h>
#include <string.h>

enum { JOIN_MS = 3 * 60 * 1000 };

struct twin_node *twin_node_of(const struct twin *twin, const char *pod)
{
    EACH (node, twin->nodes) {
        if (!node->gone && text_equal(node->node.name, pod))
            return node;
    }
    return NULL;
}

static struct twin_node *add_node(struct twin *twin, const char *id, const char *name)
{
    struct twin_node *node = LIST_ADD(twin->arena, twin->nodes);
    node->node = (struct node){text_is_empty(id) ? twin_uid(twin) : id, name, NULL};
    return node;
}

static const char *uuid_on_disk(const struct twin *twin, const char *pod)
{
    EACH (claim, twin->claims) {
        if (text_equal((*claim)->pod, pod) && (*claim)->cluster_uuid != NULL)
            return (*claim)->cluster_uuid;
    }
    return NULL;
}

void twin_start_node(struct twin *twin, const struct pod *pod)
{
    struct twin_node *node = twin_node_of(twin, pod->name);
    if (node == NULL) {
        node = add_node(twin, NULL, pod->name);
        node->unread = twin->journal.uuid != NULL && text_equal(uuid_on_disk(twin, pod->name), twin->journal.uuid);
    }
    node->node.address = pod->address;
    node->roles = pod->roles;
    node->version = pod->version;
    node->up = true;
}

/* With no engine to tell, every master that has joined is taken for a voter. */
static void copy_former_member(struct twin *twin, const struct named *member, bool assume_vote)
{
    if (twin_node_of(twin, member->name) != NULL)
        return;
    bool has_data = uuid_on_disk(twin, member->name) != NULL;
    unsigned roles = 0;
    EACH (pod, twin->pods) {
        has_data |= text_equal((*pod)->name, member->name) && (*pod)->ready;
        roles |= text_equal((*pod)->name, member->name) ? (*pod)->roles : 0;
    }
    struct twin_node *node = add_node(twin, member->id, member->name);
    node->gone = !has_data;
    node->roles = roles;
    if (assume_vote && (roles & ROLE_MASTER) != 0 && !twin->engine.zen1)
        names_add(twin->arena, &twin->engine.voters, node->node.id);
}

/* It has had its time to join, or with all the other masters running, to elect one. */
static bool is_kept_out(const struct twin *twin, const struct pod *pod, bool engine_answered)
{
    const struct twin_node *node = twin_node_of(twin, pod->name);
    if (twin->now_ms - pod->running_since_ms < JOIN_MS)
        return false;
    if (engine_answered)
        return node == NULL || !node->member;
    EACH (other, twin->pods) {
        if ((*other)->ready || (((*other)->roles & ROLE_MASTER) != 0 && !(*other)->running))
            return false;
    }
    return (pod->roles & ROLE_MASTER) != 0 && twin->now_ms - pod->ready_changed_ms >= JOIN_MS;
}

void twin_copy_engine(struct twin *twin, const struct engine *engine)
{
    if (engine->answered) {
        twin->engine = *engine;
    } else {
        twin->engine = (struct engine){.uuid = twin->journal.uuid, .master = NO_NODE};
        twin->engine.zen1 = twin->journal.minimum_masters > 0;
        twin->engine.minimum_masters[LAYER_PERSISTENT] = twin->engine.zen1 ? twin->journal.minimum_masters : 0;
    }
    EACH (node, twin->engine.nodes)
        add_node(twin, node->id, node->name)->member = true;
    EACH (member, twin->journal.members)
        copy_former_member(twin, member, !engine->answered);
    EACH (pod, twin->pods) {
        if ((*pod)->running && !is_kept_out(twin, *pod, engine->answered))
            twin_start_node(twin, *pod);
    }
    EACH (node, twin->nodes)
        node->unread = true;
}

static bool can_join(const struct twin *twin, const struct twin_node *node)
{
    const char *uuid = node->up ? uuid_on_disk(twin, node->node.name) : NULL;
    return node->up && (uuid == NULL || text_equal(uuid, twin->engine.uuid));
}

static bool can_vote(const struct twin *twin, const struct twin_node *node)
{
    return (node->roles & ROLE_MASTER) != 0 && can_join(twin, node);
}

static bool is_retired(const struct twin *twin, const struct twin_node *node)
{
    return names_have(&twin->engine.voting_excluded, node->node.id) ||
           names_have(&twin->engine.voting_excluded, node->node.name);
}

static bool has_quorum(const struct twin *twin)
{
    const struct engine *engine = &twin->engine;
    int votes = 0;
    EACH (node, twin->nodes)
        votes += can_vote(twin, node) && (engine->voters.count == 0 || names_have(&engine->voters, node->node.id));
    return engine->uuid != NULL && 2 * votes > engine->voters.count;
}

/* Version 6 leads for as long as one of its masters is left. */
static int elect(const struct twin *twin)
{
    if (!has_quorum(twin))
        return NO_NODE;
    int best = NO_NODE;
    int best_merit = 0;
    for (int i = 0; i < twin->nodes.count; i++) {
        const struct twin_node *node = &twin->nodes.items[i];
        if (!can_vote(twin, node) || (node->roles & ROLE_VOTING_ONLY) != 0 || is_retired(twin, node))
            continue;
        int merit = 1 + (i == twin->engine.master && node->member) +
                    2 * version_is_zen1(twin->journal.distribution, node->version);
        best = merit > best_merit ? i : best;
        best_merit = merit > best_merit ? merit : best_merit;
    }
    return best;
}

/* An odd number of the masters that are there, the elected one first. */
static names choose_voters(struct twin *twin)
{
    names voters = {0};
    names_add(twin->arena, &voters, twin->nodes.items[twin->engine.master].node.id);
    for (int fresh = 0; fresh <= 1; fresh++) {
        EACH (node, twin->nodes) {
            if (can_vote(twin, node) && !is_retired(twin, node) &&
                (fresh || names_have(&twin->engine.voters, node->node.id)))
                names_add(twin->arena, &voters, node->node.id);
        }
    }
    voters.count -= voters.count % 2 == 0;
    return voters;
}

static void follow_identity(struct twin *twin)
{
    struct engine *engine = &twin->engine;
    if (engine->uuid != NULL && text_equal(engine->uuid, twin->journal.abandoned_uuid)) {
        *engine = (struct engine){.master = NO_NODE};
        twin->shards.count = 0;
    }
    if (engine->uuid == NULL && twin->journal.uuid != NULL)
        engine->uuid = arena_string(twin->arena, twin->journal.uuid);
    else if (engine->uuid == NULL && !text_is_empty(twin->startup.initial_masters))
        engine->uuid = twin_uid(twin);
}

static uint64_t digest_of_coordination(const struct twin *twin)
{
    uint64_t digest = hash_number(HASH_START, (uint64_t)twin->engine.master);
    EACH (voter, twin->engine.voters)
        digest += hash_text(HASH_START, *voter);
    EACH (pod, twin->pods)
        digest = hash_number(digest, (*pod)->ready);
    return digest;
}

bool twin_tick_engine(struct twin *twin)
{
    struct engine *engine = &twin->engine;
    uint64_t before = digest_of_coordination(twin);
    follow_identity(twin);
    engine->master = elect(twin);
    if (engine->master != NO_NODE) {
        engine->zen1 = version_is_zen1(twin->journal.distribution, twin->nodes.items[engine->master].version);
        engine->voters = engine->zen1 ? (names){0} : choose_voters(twin);
    }
    EACH (node, twin->nodes)
        node->member = engine->master != NO_NODE && can_join(twin, node);
    EACH (pod, twin->pods) {
        const struct twin_node *node = twin_node_of(twin, (*pod)->name);
        bool ready = node != NULL && node->member;
        (*pod)->ready_changed_ms = ready != (*pod)->ready ? twin->now_ms : (*pod)->ready_changed_ms;
        (*pod)->ready = ready;
    }
    return digest_of_coordination(twin) != before;
}

/* The allocation rules that the twin knows, for a shard that does not move. */
static const char *rules_in_play(const struct twin *twin)
{
    EACH (node, twin->nodes) {
        if (node->member && version_compare(node->version, twin->spec->version) != 0)
            return "same_shard, data_tier, filter or node_version";
    }
    return "same_shard, data_tier or filter";
}

struct engine twin_show_engine(const struct twin *twin, struct arena *arena, enum depth depth, struct question question)
{
    if (twin->engine.master == NO_NODE)
        return (struct engine){.asked = depth, .failure = "too few masters run"};
    struct engine engine = twin->engine;
    engine.asked = depth;
    engine.answered = engine.uuid_committed = engine.recovered = engine.shutdowns_known = true;
    engine.voters_changing = false;
    engine.nodes.items = NULL;
    engine.nodes.count = engine.nodes.capacity = 0;
    int *index_of = ARENA_ARRAY(arena, int, twin->nodes.count);
    for (int i = 0; i < twin->nodes.count; i++) {
        index_of[i] = twin->nodes.items[i].member ? engine.nodes.count : NO_NODE;
        if (twin->nodes.items[i].member)
            *LIST_ADD(arena, engine.nodes) = twin->nodes.items[i].node;
    }
    engine.master = index_of[twin->engine.master];
    twin_show_shards(twin, arena, index_of, &engine);
    /* The planner asks as soon as a shard stands still, which here may only mean that the next tick has yet to come. */
    engine.explanation = (struct explanation){question, .rules = question.node != NULL ? rules_in_play(twin) : NULL};
    return engine;
}

static void set_remote(struct twin *twin, const struct step *step)
{
    names noted = {0};
    EACH (alias, twin->engine.metadata.remotes) {
        if (!text_equal(*alias, step->name))
            names_add(twin->arena, &noted, *alias);
    }
    if (step->text != NULL)
        names_add(twin->arena, &noted, arena_string(twin->arena, step->name));
    twin->engine.metadata.remotes = noted;
    EACH (remote, twin->engine.remotes) {
        if (text_equal(remote->alias, step->name)) {
            remote->seeds = arena_string(twin->arena, step->text);
            return;
        }
    }
    *LIST_ADD(twin->arena, twin->engine.remotes) =
        (struct remote_setting){arena_string(twin->arena, step->name), arena_string(twin->arena, step->text)};
}

void twin_write_engine(struct twin *twin, const struct step *step)
{
    struct engine *engine = &twin->engine;
    const char *text = arena_string(twin->arena, step->text);
    if (step->kind == STEP_SET_EXCLUDE) {
        engine->exclude[step->layer] = text;
        engine->metadata.exclude[step->layer] = arena_string(twin->arena, step->metadata);
    } else if (step->kind == STEP_SET_ALLOCATION) {
        engine->enable[step->layer] = text;
        engine->metadata.enable[step->layer] = arena_string(twin->arena, step->metadata);
    } else if (step->kind == STEP_SET_MINIMUM_MASTERS) {
        engine->minimum_masters[step->layer] = (int)strtol(text_or(text, "0"), NULL, 10);
    } else if (step->kind == STEP_EXCLUDE_VOTER) {
        names_add(twin->arena, &engine->voting_excluded, text_or(text, arena_string(twin->arena, step->name)));
        engine->metadata.voter = arena_string(twin->arena, step->name);
        twin_note(twin, CHANGE_RETIRE, step->name);
    } else if (step->kind == STEP_CLEAR_VOTERS) {
        engine->voting_excluded = (names){0};
        engine->metadata.voter = NULL;
    } else if (step->kind == STEP_SET_REMOTE) {
        set_remote(twin, step);
    }
}
