/* Keeps a cluster's Services and generated Secrets as they should be. They carry no risk, so they need no plan. */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/pki/secrets.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

/* Everything that the worker thread touches. It has its own copy of the spec, which may be edited meanwhile. */
struct secrets_job {
    struct cluster *cluster;
    struct arena arena;
    const char *manifest;
    struct secrets_input input;
    json_t *existing;
    uint64_t digest;
    struct secrets_output output;
    struct error err;
    int result;
};

static set_names sets_of(struct arena *arena, const struct view *view, const struct plan *plan)
{
    set_names sets = {0};
    EACH (set, view->sets) {
        if (!(*set)->terminating)
            *LIST_ADD(arena, sets) =
                (struct set_name){arena_string(arena, (*set)->name), arena_string(arena, (*set)->group)};
    }
    EACH (set, plan->new_sets)
        *LIST_ADD(arena, sets) = (struct set_name){arena_string(arena, set->name), arena_string(arena, set->id)};
    return sets;
}

/* Of all that the wanted objects of a kind depend on, and of what they are now. */
static uint64_t digest_of(const struct cluster *cluster, const struct view *view, const struct plan *plan,
                          enum kind kind)
{
    uint64_t sets = 0;
    EACH (set, view->sets)
        sets += (*set)->terminating ? 0 : hash_text(HASH_START, (*set)->name);
    EACH (set, plan->new_sets)
        sets += hash_text(HASH_START, set->name);
    uint64_t digest = hash_number(hash_text(hash_text(HASH_START, cluster->spec->json), cluster->spec->uid), sets);
    EACH_CACHED (object, &cluster->cache, kind) {
        if (object->revision == 0)
            digest = hash_number(digest, object->digest);
    }
    return digest;
}

static void make_secrets(void *data)
{
    struct secrets_job *job = data;
    json_t *manifest = json_reparse(job->manifest);
    struct spec *spec = spec_read(manifest);
    job->input.spec = spec;
    job->result = secrets_make(&job->input, &job->output, &job->err);
    spec_free(spec);
    json_decref(manifest);
}

static void on_secrets_made(void *data, bool cancelled)
{
    struct secrets_job *job = data;
    struct cluster *cluster = job->cluster;
    if (!cancelled) {
        cluster->upkeep.job = NULL;
        cluster->activity = IDLE;
    }
    if (!cancelled && job->result != 0) {
        pass_fail(cluster, job->err.message, true, 0);
    } else if (!cancelled) {
        cluster->upkeep.made = json_incref(job->output.secrets);
        cluster->upkeep.made_digest = job->digest;
        cluster->upkeep.renew_at_ms = job->output.renew_at_ms;
        cluster_wake(cluster, 0);
    }
    json_decref(job->output.secrets);
    json_decref(job->existing);
    arena_free(&job->arena);
    free(job);
}

bool upkeep_prepare(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct upkeep *upkeep = &cluster->upkeep;
    uint64_t digest = digest_of(cluster, view, plan, KIND_SECRET);
    if (upkeep->made != NULL && upkeep->made_digest == digest)
        return true;
    json_decref(upkeep->made);
    upkeep->made = NULL;
    if (!cluster->spec->security || (upkeep->secrets_digest == digest && view->now_ms < upkeep->renew_at_ms))
        return true;

    struct secrets_job *job = mem_alloc(sizeof(*job));
    job->cluster = cluster;
    job->manifest = arena_string(&job->arena, cluster_resource(cluster)->resource.manifest);
    job->digest = digest;
    job->existing = json_object();
    EACH_CACHED (secret, &cluster->cache, KIND_SECRET)
        json_object_set_new(job->existing, secret->name, json_reparse(secret->content));
    job->input = (struct secrets_input){
        .sets = sets_of(&job->arena, view, plan), .existing = job->existing, .wall_ms = view->now_ms};
    io_random(cluster->drover->io, job->input.seed, sizeof(job->input.seed));
    upkeep->secrets_digest = 0;
    upkeep->job = io_job_start(cluster->drover->io, make_secrets, on_secrets_made, job);
    return false;
}

/* Whether all that `wanted` says is so in `live`, which also has the server's defaults and others' additions. */
static bool is_within(const json_t *wanted, const json_t *live)
{
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_object(wanted)) {
        json_object_foreach ((json_t *)wanted, key, item) {
            if (!is_within(item, json_object_get(live, key)))
                return false;
        }
        return true;
    }
    if (json_is_array(wanted)) {
        json_array_foreach (wanted, index, item) {
            if (!is_within(item, json_array_get(live, index)))
                return false;
        }
        return true;
    }
    return json_equal(wanted, live) != 0;
}

static bool is_current(const struct cluster *cluster, const struct object *cached, const json_t *wanted,
                       uint64_t applied)
{
    if (cached == NULL || cached->applied != applied || !text_equal(cached->owner_uid, cluster->spec->uid))
        return false;
    /* What the server made of our own write is as near as it gets. */
    if (cached->just_written && cached->kind == KIND_SERVICE)
        return true;
    json_t *live = json_reparse(cached->content);
    bool current = is_within(json_object_get(wanted, cached->kind == KIND_SERVICE ? "spec" : "data"), live);
    json_decref(live);
    return current && cached->labelled;
}

/* Returns whether every object is as wanted already. */
static bool add_writes(struct cluster *cluster, enum kind kind, const json_t *objects)
{
    bool all_current = true;
    size_t index;
    json_t *wanted;
    json_array_foreach (objects, index, wanted) {
        /* Whoever may read a Secret's annotations need not be allowed to test guesses at its content. */
        uint64_t applied = json_hash(HASH_START, kind == KIND_SECRET ? json_object_get(wanted, "metadata") : wanted);
        const struct object *cached = cache_find(&cluster->cache, kind, json_text_at(wanted, "metadata.name"));
        if (cached != NULL && cached->terminating)
            continue;
        if (is_current(cluster, cached, wanted, applied))
            continue;
        json_object_set_new(json_make_path(wanted, "metadata.annotations"), ANNOTATION_APPLIED,
                            json_string(hash_format(applied).text));
        actions_add_apply(cluster, kind, json_incref(wanted));
        all_current = false;
    }
    return all_current;
}

void upkeep_add_actions(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct upkeep *upkeep = &cluster->upkeep;
    if (upkeep->made != NULL && add_writes(cluster, KIND_SECRET, upkeep->made))
        upkeep->secrets_digest = upkeep->made_digest;
    json_decref(upkeep->made);
    upkeep->made = NULL;

    uint64_t digest = digest_of(cluster, view, plan, KIND_SERVICE);
    if (digest == upkeep->services_digest)
        return;
    set_names sets = sets_of(&cluster->pass.arena, view, plan);
    json_t *services = render_services(cluster->spec, &sets);
    upkeep->services_digest = add_writes(cluster, KIND_SERVICE, services) ? digest : 0;
    json_decref(services);
}

void upkeep_stop(struct upkeep *upkeep)
{
    io_job_cancel(upkeep->job);
    json_decref(upkeep->made);
    *upkeep = (struct upkeep){0};
}
