/* A view of a cluster that a test alters, and the plan that is made from it. */
#ifndef TESTS_UNIT_PLANNED_H
#define TESTS_UNIT_PLANNED_H

#include "budget/plan.h"
#include "crd/names.h"
#include "crd/read.h"
#include "tests/unit/check.h"
#include "tests/unit/settled.h"

#include <string.h>

#define UUID "uuid-1"
#define MASTERS(count) "{\"name\":\"m\",\"count\":" #count ",\"config\":{\"node.roles\":[\"master\"]}}"
#define DATA(count) "{\"name\":\"d\",\"count\":" #count ",\"config\":{\"node.roles\":[\"data\"]}}"
#define EDITED(name, count, role)                                                                                      \
    "{\"name\":\"" name "\",\"count\":" #count ",\"config\":{\"node.roles\":[\"" role "\"],\"node.attr.a\":\"b\"}}"

enum { NOW_MS = 3600000 };

static struct arena arena;
static struct view view;
static struct plan plan;

static inline void want(const char *groups)
{
    json_t *resource =
        json_reparse(arena_printf(&arena,
                                  "{\"apiVersion\":\"" API_VERSION "\",\"kind\":\"Elasticsearch\","
                                  "\"metadata\":{\"name\":\"x\"},"
                                  "\"spec\":{\"version\":\"8.19.0\",\"podDisruptionBudget\":{},\"nodeSets\":[%s]}}",
                                  groups));
    spec_free((struct spec *)view.spec);
    view.spec = spec_read(resource);
    json_decref(resource);
}

static inline void add_pod(const struct set *set, int ordinal)
{
    const struct pod *pod = settled_pod(&arena, set, ordinal);
    const char *name = pod->name;
    const char *id = arena_printf(&arena, "id-%s", name);
    const char *claim_name = arena_printf(&arena, "data-%s", name);
    const struct claim claim = {claim_name,       claim_name,           .pod = name,
                                .set = set->name, .cluster_uuid = UUID, .version = set->version,
                                .bound = true};
    *LIST_ADD(&arena, view.pods) = pod;
    *LIST_ADD(&arena, view.claims) = arena_copy(&arena, &claim, sizeof(claim));
    *LIST_ADD(&arena, view.engine.nodes) = (struct node){id, name, name};
    named_set(&arena, &view.journal.members, name, id);
    if ((set->roles & ROLE_MASTER) != 0)
        names_add(&arena, &view.engine.voters, id);
}

/* Gives every set its group's template and config, as the pass after an edit does. */
static inline void write_templates(void)
{
    for (int i = 0; i < view.sets.count; i++) {
        struct set *set = (struct set *)view.sets.items[i];
        set->revision = view.spec->groups.items[i].revision;
        const struct set_object part = {name_of_config(&arena, set->name, set->revision), set->name,
                                        .revision = set->revision};
        *LIST_ADD(&arena, view.set_objects) = arena_copy(&arena, &part, sizeof(part));
    }
}

/* A settled cluster of these groups, whose first pod is the elected master. */
static inline void run(const char *groups)
{
    want(groups);
    view.startup.initial_masters = "";
    view.journal = (struct journal){.counter = 1, .security = true, .uuid = UUID, .started = view.spec->version};
    view.engine = (struct engine){
        .asked = DEPTH_STORES, .answered = true, .uuid = UUID, .uuid_committed = true, .recovered = true};
    EACH (group, view.spec->groups) {
        const struct set *set = settled_set(&arena, view.spec, group);
        *LIST_ADD(&arena, view.sets) = set;
        for (int ordinal = 0; ordinal < group->count; ordinal++)
            add_pod(set, ordinal);
    }
    write_templates();
}

static inline int index_of(const char *pod)
{
    for (int i = 0; i < view.pods.count; i++) {
        if (text_ends(view.pods.items[i]->name, pod))
            return i;
    }
    return NO_NODE;
}

static inline struct pod *pod_of(const char *name)
{
    return (struct pod *)view.pods.items[index_of(name)];
}

/* A pod that does not exist stands for an unassigned copy, and NULL for no replica. */
static inline void add_shard(const char *primary, const char *replica)
{
    struct shard *shard = LIST_ADD(&arena, view.engine.shards);
    *shard = (struct shard){.index = "logs", .number = view.engine.shards.count - 1, .copy_count = replica ? 2 : 1};
    shard->copies = ARENA_ARRAY(&arena, struct copy, 2);
    for (int i = 0; i < shard->copy_count; i++) {
        int node = index_of(i == 0 ? primary : replica);
        shard->copies[i] = (struct copy){node, NO_NODE, node == NO_NODE ? COPY_UNASSIGNED : COPY_STARTED, i == 0};
    }
}

static inline void exclude(const char *pod)
{
    view.engine.exclude[LAYER_PERSISTENT] = view.engine.metadata.exclude[LAYER_PERSISTENT] = pod;
    names_add(&arena, &view.journal.excluded[LAYER_PERSISTENT], pod);
}

static const char *const verbs[] = {
    [STEP_RECORD] = "record",
    [STEP_WRITE_STARTUP] = "startup",
    [STEP_WRITE_CONFIG] = "config",
    [STEP_WRITE_SET] = "set",
    [STEP_SAVE_SET] = "save",
    [STEP_ORPHAN_SET] = "orphan",
    [STEP_RESTORE_SET] = "restore",
    [STEP_RESIZE_CLAIM] = "resize",
    [STEP_SCALE] = "scale",
    [STEP_SET_PARTITION] = "partition",
    [STEP_WRITE_BUDGET] = "budget",
    [STEP_MARK_CLAIM] = "mark",
    [STEP_ADOPT_CLAIM] = "adopt",
    [STEP_FENCE_POD] = "fence",
    [STEP_FENCE_CLAIM] = "fence",
    [STEP_SET_EXCLUDE] = "exclude",
    [STEP_SET_ALLOCATION] = "enable",
    [STEP_SET_MINIMUM_MASTERS] = "quorum",
    [STEP_FLUSH] = "flush",
    [STEP_EXCLUDE_VOTER] = "unvote",
    [STEP_CLEAR_VOTERS] = "clear",
    [STEP_SET_REMOTE] = "remote",
    [STEP_CLEAR_SHUTDOWN] = "clear",
    [STEP_CLEAR_DESIRED_NODES] = "undesire",
    [STEP_CLEAR_ARCHIVED] = "unarchive",
    [STEP_DELETE_CREDENTIAL] = "delete",
    [STEP_DELETE_POD] = "stop",
    [STEP_DELETE_CLAIM] = "delete",
    [STEP_DELETE_SET] = "delete",
    [STEP_DELETE_SECRET] = "delete",
    [STEP_DELETE_BUDGET] = "delete",
    [STEP_DELETE_SERVICE] = "delete",
    [STEP_SCALE_DOWN] = "scale",
    [STEP_DISOWN_SECRET] = "disown",
    [STEP_LOWER_PARTITION] = "partition",
};

/* The next steps in short, but for Events and dry runs. */
static inline const char *steps(void)
{
    plan = plan_next(&arena, &view);
    assert_int_equal(plan.need, DEPTH_NONE);
    names words = {0};
    EACH (step, plan.steps) {
        if (step->kind == STEP_NOTICE || step->kind == STEP_WARNING || step->kind == STEP_TRY_TEMPLATE)
            continue;
        assert_true(step->kind < COUNT_OF(verbs) && verbs[step->kind] != NULL);
        const char *object = text_or(step->name, text_or(step->text, step->startup.initial_masters));
        *LIST_ADD(&arena, words) =
            arena_printf(&arena, "%s%s%s", verbs[step->kind], object ? " " : "", text_or(object, ""));
    }
    return names_join(&arena, &words, "; ");
}

static inline void expect_wait(const char *reason, const char *words)
{
    assert_string_equal(steps(), "");
    assert_string_equal(plan.reason, reason);
    assert_has(plan.message, words);
}

static inline int set_up(void **state)
{
    (void)state;
    view = (struct view){.now_ms = NOW_MS};
    return 0;
}

static inline int tear_down(void **state)
{
    (void)state;
    spec_free((struct spec *)view.spec);
    arena_free(&arena);
    return 0;
}

static inline struct claim *claim_of(const char *pod)
{
    return (struct claim *)view.claims.items[index_of(pod)];
}

static inline struct spec *edit_spec(void)
{
    return (struct spec *)view.spec;
}

static inline struct set *set_at(int index)
{
    return (struct set *)view.sets.items[index];
}

/* It has to be the last pod. Its claim stays. */
static inline void lose_last_pod(void)
{
    view.pods.count--;
    view.engine.nodes.count--;
}

static inline void lose_the_master(void)
{
    view.engine = (struct engine){.asked = DEPTH_STORES, .failure = "it knows no master"};
    EACH (pod, view.pods)
        ((struct pod *)*pod)->ready = false;
}

#endif
