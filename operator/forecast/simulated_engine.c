/* The simulated engine: its nodes, its settings, the voting configuration and the election of a master. */
#include "operator/forecast/simulated_cluster.h"

#include <stdlib.h>
#include <string.h>

#define uthash_malloc(bytes) arena_alloc(cluster->arena, bytes)
#define uthash_free(block, bytes) ((void)0)
#include <uthash.h>

enum { JOIN_MS = 3 * 60 * 1000 };

struct node_name {
    int index;
    UT_hash_handle hh;
};

struct simulated_node *simulated_node_of(const struct simulated_cluster *cluster, const char *pod)
{
    struct node_name *name = NULL;
    HASH_FIND_STR(cluster->node_names, pod, name);
    struct simulated_node *newest = name != NULL ? &cluster->nodes.items[name->index] : NULL;
    if (newest != NULL && !newest->gone && !newest->outside)
        return newest;
    EACH (node, cluster->nodes) {
        if (!node->gone && !node->outside && text_equal(node->node.name, pod))
            return node;
    }
    return NULL;
}

static struct simulated_node *add_node(struct simulated_cluster *cluster, const char *id, const char *name)
{
    struct simulated_node *node = LIST_ADD(cluster->arena, cluster->nodes);
    node->node = (struct node){text_is_empty(id) ? simulated_new_uid(cluster) : id, name, NULL};
    struct node_name *entry = NULL;
    HASH_FIND_STR(cluster->node_names, name, entry);
    if (entry == NULL) {
        entry = arena_alloc(cluster->arena, sizeof(*entry));
        HASH_ADD_KEYPTR(hh, cluster->node_names, name, strlen(name), entry);
    }
    entry->index = cluster->nodes.count - 1;
    return node;
}

static const char *uuid_on_disk(const struct simulated_cluster *cluster, const char *pod)
{
    EACH (claim, cluster->claims) {
        if (text_equal((*claim)->pod, pod) && (*claim)->cluster_uuid != NULL)
            return (*claim)->cluster_uuid;
    }
    return NULL;
}

void simulated_start_node(struct simulated_cluster *cluster, const struct pod *pod)
{
    struct simulated_node *node = simulated_node_of(cluster, pod->name);
    if (node == NULL) {
        node = add_node(cluster, NULL, pod->name);
        node->shards_unknown =
            cluster->journal.uuid != NULL && text_equal(uuid_on_disk(cluster, pod->name), cluster->journal.uuid);
    }
    node->node.address = pod->address;
    node->roles = pod->roles;
    node->version = pod->version;
    node->up = true;
    simulated_learn_attributes(cluster, node, pod);
}

/* Adds a node that the journal lists as a member and the engine does not show. `assume_vote` is for when the engine
 * did not answer: every master that has ever joined is then assumed to be a voter. */
static void copy_former_member(struct simulated_cluster *cluster, const struct named *member, bool assume_vote)
{
    if (simulated_node_of(cluster, member->name) != NULL)
        return;
    bool has_data = uuid_on_disk(cluster, member->name) != NULL;
    unsigned roles = 0;
    EACH (pod, cluster->pods) {
        has_data |= text_equal((*pod)->name, member->name) && (*pod)->ready;
        roles |= text_equal((*pod)->name, member->name) ? (*pod)->roles : 0;
    }
    struct simulated_node *node = add_node(cluster, member->id, member->name);
    node->gone = !has_data;
    node->roles = roles;
    if (assume_vote && (roles & ROLE_MASTER) != 0 && !cluster->engine.zen1)
        names_add(cluster->arena, &cluster->engine.voters, node->node.id);
}

/* Returns true if a running pod has had time to join and has not, so that the forecast must not assume that it will.
 * With no answer from the engine, that is a master when all masters are running and still no pod is ready. */
static bool has_failed_to_join(const struct simulated_cluster *cluster, const struct pod *pod, bool engine_answered)
{
    const struct simulated_node *node = simulated_node_of(cluster, pod->name);
    if (cluster->now_ms - pod->running_since_ms < JOIN_MS)
        return false;
    if (engine_answered)
        return node == NULL || !node->member;
    EACH (other, cluster->pods) {
        if ((*other)->ready || (((*other)->roles & ROLE_MASTER) != 0 && !(*other)->running))
            return false;
    }
    return (pod->roles & ROLE_MASTER) != 0 && cluster->now_ms - pod->ready_changed_ms >= JOIN_MS;
}

void simulated_copy_engine(struct simulated_cluster *cluster, const struct engine *engine)
{
    if (engine->answered) {
        cluster->engine = *engine;
        cluster->engine.running_snapshot = NULL; /* It is assumed to end. */
        cluster->engine.recoveries_max =
            0; /* So the planner leaves the moves to the engine, which makes them at once. */
    } else {
        cluster->engine = (struct engine){.uuid = cluster->journal.uuid, .master = NO_NODE};
        cluster->engine.zen1 = cluster->journal.minimum_masters > 0;
        cluster->engine.minimum_masters[LAYER_PERSISTENT] = cluster->engine.zen1 ? cluster->journal.minimum_masters : 0;
    }
    EACH (node, cluster->engine.nodes)
        add_node(cluster, node->id, node->name)->member = true;
    simulated_copy_outside(cluster, engine);
    EACH (member, cluster->journal.members)
        copy_former_member(cluster, member, !engine->answered);
    EACH (pod, cluster->pods) {
        if ((*pod)->running && !has_failed_to_join(cluster, *pod, engine->answered))
            simulated_start_node(cluster, *pod);
    }
    EACH (node, cluster->nodes)
        node->shards_unknown = true;
}

static bool can_join(const struct simulated_cluster *cluster, const struct simulated_node *node)
{
    const char *uuid = node->up && !node->outside ? uuid_on_disk(cluster, node->node.name) : NULL;
    return node->up && (uuid == NULL || text_equal(uuid, cluster->engine.uuid));
}

static bool can_vote(const struct simulated_cluster *cluster, const struct simulated_node *node)
{
    return (node->roles & ROLE_MASTER) != 0 && can_join(cluster, node);
}

static bool is_excluded_from_voting(const struct simulated_cluster *cluster, const struct simulated_node *node)
{
    return names_have(&cluster->engine.voting_excluded, node->node.id) ||
           names_have(&cluster->engine.voting_excluded, node->node.name);
}

static bool has_quorum(const struct simulated_cluster *cluster)
{
    const struct engine *engine = &cluster->engine;
    int votes = 0;
    EACH (node, cluster->nodes)
        votes += can_vote(cluster, node) && (engine->voters.count == 0 || names_have(&engine->voters, node->node.id));
    return engine->uuid != NULL && 2 * votes > engine->voters.count;
}

/* Returns the elected master, or NO_NODE. A version 6 node is preferred while one is left, then the current master. */
static int elect(const struct simulated_cluster *cluster)
{
    if (!has_quorum(cluster))
        return NO_NODE;
    int best = NO_NODE;
    int best_priority = 0;
    for (int i = 0; i < cluster->nodes.count; i++) {
        const struct simulated_node *node = &cluster->nodes.items[i];
        if (!can_vote(cluster, node) || (node->roles & ROLE_VOTING_ONLY) != 0 || is_excluded_from_voting(cluster, node))
            continue;
        int priority = 1 + (i == cluster->engine.master && node->member) +
                       2 * version_is_zen1(cluster->journal.distribution, node->version);
        best = priority > best_priority ? i : best;
        best_priority = priority > best_priority ? priority : best_priority;
    }
    return best;
}

/* Returns the voting configuration: an odd number of live masters, taking first the elected one, then current voters.
 */
static names choose_voters(struct simulated_cluster *cluster)
{
    names voters = {0};
    names_add(cluster->arena, &voters, cluster->nodes.items[cluster->engine.master].node.id);
    for (int fresh = 0; fresh <= 1; fresh++) {
        EACH (node, cluster->nodes) {
            if (can_vote(cluster, node) && !is_excluded_from_voting(cluster, node) &&
                (fresh || names_have(&cluster->engine.voters, node->node.id)))
                names_add(cluster->arena, &voters, node->node.id);
        }
    }
    voters.count -= voters.count % 2 == 0;
    return voters;
}

static void update_cluster_uuid(struct simulated_cluster *cluster)
{
    struct engine *engine = &cluster->engine;
    if (engine->uuid != NULL && text_equal(engine->uuid, cluster->journal.abandoned_uuid)) {
        *engine = (struct engine){.master = NO_NODE};
        cluster->shards.count = 0;
    }
    if (engine->uuid == NULL && cluster->journal.uuid != NULL)
        engine->uuid = arena_string(cluster->arena, cluster->journal.uuid);
    else if (engine->uuid == NULL && !text_is_empty(cluster->startup.initial_masters))
        engine->uuid = simulated_new_uid(cluster);
}

static uint64_t digest_of_coordination(const struct simulated_cluster *cluster)
{
    uint64_t digest = hash_number(HASH_START, (uint64_t)cluster->engine.master);
    EACH (voter, cluster->engine.voters)
        digest += hash_stir(hash_text(HASH_START, *voter));
    EACH (pod, cluster->pods)
        digest = hash_number(digest, (*pod)->ready);
    return digest;
}

bool simulated_tick_engine(struct simulated_cluster *cluster)
{
    struct engine *engine = &cluster->engine;
    uint64_t before = digest_of_coordination(cluster);
    update_cluster_uuid(cluster);
    engine->master = elect(cluster);
    if (engine->master != NO_NODE) {
        engine->zen1 = version_is_zen1(cluster->journal.distribution, cluster->nodes.items[engine->master].version);
        engine->voters = engine->zen1 ? (names){0} : choose_voters(cluster);
    }
    bool has_foreign_claim = false;
    EACH (claim, cluster->claims)
        has_foreign_claim |= (*claim)->cluster_uuid != NULL && !text_equal((*claim)->cluster_uuid, engine->uuid);
    EACH (node, cluster->nodes)
        node->member = engine->master != NO_NODE && (has_foreign_claim ? can_join(cluster, node) : node->up);
    EACH (pod, cluster->pods) {
        const struct simulated_node *node = simulated_node_of(cluster, (*pod)->name);
        bool ready = node != NULL && node->member;
        (*pod)->ready_changed_ms = ready != (*pod)->ready ? cluster->now_ms : (*pod)->ready_changed_ms;
        (*pod)->ready = ready;
    }
    return digest_of_coordination(cluster) != before;
}

/* Names the simulated allocation deciders that could be keeping a shard from moving. */
static const char *possible_deciders(const struct simulated_cluster *cluster, struct arena *arena,
                                     const struct question *question)
{
    if (cluster->engine.placement != NULL)
        return simulated_deciders(cluster, arena, question);
    EACH (node, cluster->nodes) {
        if (node->member && version_compare(node->version, cluster->spec->version) != 0)
            return "same_shard, data_tier, filter or node_version";
    }
    return "same_shard, data_tier or filter";
}

struct engine simulated_view_engine(const struct simulated_cluster *cluster, struct arena *arena, enum depth depth,
                                    struct question question)
{
    if (cluster->engine.master == NO_NODE)
        return (struct engine){.asked = depth, .failure = "too few masters run"};
    struct engine engine = cluster->engine;
    engine.asked = depth;
    engine.answered = engine.uuid_committed = engine.recovered = engine.shutdowns_known = true;
    engine.voters_changing = false;
    engine.nodes.items = NULL;
    engine.nodes.count = engine.nodes.capacity = 0;
    engine.node_infos.items = NULL;
    engine.node_infos.count = engine.node_infos.capacity = 0;
    int *index_of = ARENA_ARRAY(arena, int, cluster->nodes.count);
    for (int i = 0; i < cluster->nodes.count; i++) {
        index_of[i] = cluster->nodes.items[i].member ? engine.nodes.count : NO_NODE;
        const struct simulated_node *node = &cluster->nodes.items[i];
        if (node->member)
            *LIST_ADD(arena, engine.nodes) = node->node;
        if (node->member && engine.cluster_name != NULL)
            *LIST_ADD(arena, engine.node_infos) =
                (struct node_info){node->node.id, node->roles, .version = node->version, .host = node->node.id};
    }
    engine.master = index_of[cluster->engine.master];
    simulated_view_shards(cluster, arena, index_of, &engine);
    /* The planner asks for an explanation as soon as a shard stands still, even if the next tick would move it. */
    engine.explanation = (struct explanation){
        question, .rules = question.node != NULL ? possible_deciders(cluster, arena, &question) : NULL};
    return engine;
}

void simulated_set_remote(struct simulated_cluster *cluster, const struct step *step)
{
    names noted = {0};
    EACH (alias, cluster->engine.metadata.remotes) {
        if (!text_equal(*alias, step->name))
            names_add(cluster->arena, &noted, *alias);
    }
    if (step->text != NULL)
        names_add(cluster->arena, &noted, arena_string(cluster->arena, step->name));
    cluster->engine.metadata.remotes = noted;
    EACH (remote, cluster->engine.remotes) {
        if (text_equal(remote->alias, step->name)) {
            remote->seeds = arena_string(cluster->arena, step->text);
            return;
        }
    }
    *LIST_ADD(cluster->arena, cluster->engine.remotes) =
        (struct remote_setting){arena_string(cluster->arena, step->name), arena_string(cluster->arena, step->text)};
}

void simulated_set_exclude(struct simulated_cluster *cluster, const struct step *step)
{
    cluster->engine.exclude[step->layer] = arena_string(cluster->arena, step->text);
    cluster->engine.metadata.exclude[step->layer] = arena_string(cluster->arena, step->metadata);
}

void simulated_set_exclude_ids(struct simulated_cluster *cluster, const struct step *step)
{
    cluster->engine.exclude_ids[step->layer] = arena_string(cluster->arena, step->text);
    cluster->engine.metadata.exclude_ids[step->layer] = arena_string(cluster->arena, step->metadata);
}

void simulated_note_move(struct simulated_cluster *cluster, const struct step *step)
{
    cluster->engine.metadata.move = step->text;
    cluster->engine.metadata.released = arena_string(cluster->arena, step->metadata);
}

void simulated_set_allocation(struct simulated_cluster *cluster, const struct step *step)
{
    cluster->engine.enable[step->layer] = arena_string(cluster->arena, step->text);
    cluster->engine.metadata.enable[step->layer] = arena_string(cluster->arena, step->metadata);
}

void simulated_set_minimum_masters(struct simulated_cluster *cluster, const struct step *step)
{
    cluster->engine.minimum_masters[step->layer] = (int)strtol(text_or(step->text, "0"), NULL, 10);
}

void simulated_exclude_voter(struct simulated_cluster *cluster, const struct step *step)
{
    names_add(cluster->arena, &cluster->engine.voting_excluded,
              arena_string(cluster->arena, text_or(step->text, step->name)));
    cluster->engine.metadata.voter = arena_string(cluster->arena, step->name);
    const char *label = step->name;
    EACH (node, cluster->nodes)
        label = node->outside && text_equal(node->node.id, step->name) ? simulated_label(cluster, node) : label;
    simulated_record_change(cluster, CHANGE_RETIRE, label);
}

void simulated_clear_voters(struct simulated_cluster *cluster)
{
    cluster->engine.voting_excluded = (names){0};
    cluster->engine.metadata.voter = NULL;
}
