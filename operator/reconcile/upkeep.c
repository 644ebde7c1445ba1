/* Keeps a cluster's Services and generated Secrets as they should be. They carry no risk, so they need no plan. */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/reconcile/cluster.h"
#include "operator/reconcile/revisions.h"
#include "operator/render/object.h"

#include <stdlib.h>
#include <string.h>

/* Everything that the worker thread touches. It has its own copy of the spec, which may be edited meanwhile. */
struct secrets_job {
    struct cluster *cluster;
    struct arena arena;
    const char *manifest;
    struct secrets_input input;
    struct site site;
    uint32_t secrets_digest; /* the spec's */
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

static const char *ingress_of(const struct cluster *cluster)
{
    EACH_CACHED (service, &cluster->cache, KIND_SERVICE) {
        if (text_equal(service->name + strnlen(service->name, strlen(cluster->name)), "-es-" SUFFIX_HTTP_SERVICE))
            return service->ingress;
    }
    return NULL;
}

static bool is_in_effect(const struct object *object)
{
    return object->kind != KIND_GRANT || object->standing == GRANT_VALID;
}

/* It ends up in the status, so a Secret counts by its version and not by its content. */
static uint64_t digest_of_objects(const struct cluster *cluster, uint64_t digest, enum kind kind)
{
    EACH_CACHED (object, &cluster->cache, kind) {
        if (object->revision == 0 && is_in_effect(object))
            digest = hash_number(digest, kind == KIND_SERVICE ? object->digest : object->version);
    }
    if (kind != KIND_SECRET)
        return digest;
    for (const struct followed *followed = cluster->followed; followed != NULL; followed = followed->next)
        digest = hash_number(digest, followed->object != NULL ? followed->object->version : 0);
    digest = hash_text(digest_of_objects(cluster, digest, KIND_GRANT), ingress_of(cluster));
    return hash_number(hash_number(digest, cluster->confirmation.confirmed), cluster->logins.confirmed);
}

/* Of all that the wanted objects of a kind depend on, and of what they are now. */
static uint64_t digest_of(const struct cluster *cluster, const struct view *view, const struct plan *plan,
                          enum kind kind)
{
    const struct spec *spec = cluster->spec;
    uint64_t sets = 0;
    EACH (set, view->sets)
        sets += (*set)->terminating ? 0 : hash_text(HASH_START, (*set)->name);
    EACH (set, plan->new_sets)
        sets += hash_text(HASH_START, set->name);
    uint64_t digest = hash_text(hash_text(hash_text(HASH_START, spec->json), spec->uid), spec->propagated);
    return digest_of_objects(cluster, hash_number(digest, sets), kind);
}

static json_t *contents_of(const struct cluster *cluster, enum kind kind)
{
    json_t *contents = json_object();
    EACH_CACHED (secret, &cluster->cache, kind) {
        if (is_in_effect(secret))
            json_object_set_new(contents, secret->name, json_reparse(secret->content));
    }
    return contents;
}

static struct secrets_input input_of(struct cluster *cluster)
{
    json_t *named = json_object();
    for (const struct followed *each = cluster->followed; each != NULL; each = each->next) {
        const struct reference reference = {each->namespace, each->name,
                                            .config_map = each->watch.kind == KIND_CONFIGMAP};
        if (each->object != NULL)
            json_object_set_new(named, reference_key(&cluster->pass.arena, &reference),
                                json_reparse(each->object->content));
    }
    return (struct secrets_input){
        .spec = cluster->spec,
        .existing = contents_of(cluster, KIND_SECRET),
        .named = named,
        .grants = contents_of(cluster, KIND_GRANT),
        .confirmed = cluster->confirmation.confirmed,
        .logins_confirmed = cluster->logins.confirmed,
        .formed = cluster->stored.journal.uuid != NULL,
        .wall_ms = io_wall_ms(cluster->drover->io),
    };
}

static void input_free(const struct secrets_input *input)
{
    json_decref((json_t *)input->existing);
    json_decref((json_t *)input->named);
    json_decref((json_t *)input->grants);
}

void upkeep_mix_secrets(struct cluster *cluster)
{
    if (!cluster->spec->valid || !cluster->spec->secure_settings)
        return;
    uint64_t digest = digest_of_objects(cluster, HASH_START, KIND_SECRET);
    if (digest == cluster->secrets_mixed)
        return;
    struct secrets_input input = input_of(cluster);
    revisions_mix_secrets(cluster, &input);
    cluster->secrets_mixed = digest;
    input_free(&input);
}

static void make_secrets(void *data)
{
    struct secrets_job *job = data;
    json_t *manifest = json_reparse(job->manifest);
    struct spec *spec = spec_read_at(manifest, &job->site, NULL);
    spec->secrets_digest = job->secrets_digest;
    job->input.spec = spec;
    job->result = secrets_make(&job->input, &job->output, &job->err);
    spec_free(spec);
    json_decref(manifest);
}

static void take_result(struct cluster *cluster, struct secrets_job *job)
{
    struct upkeep *upkeep = &cluster->upkeep;
    upkeep->job = NULL;
    cluster->activity = IDLE;
    if (job->result != 0) {
        pass_fail(cluster, job->err.message, true, 0);
        return;
    }
    upkeep->made = json_incref(job->output.secrets);
    upkeep->made_digest = job->digest;
    arena_free(&upkeep->report.arena);
    upkeep->report = job->output.report;
    job->output.report = (struct secrets_report){0};
    cluster_wake(cluster, 0);
}

static void on_secrets_made(void *data, bool cancelled)
{
    struct secrets_job *job = data;
    if (!cancelled)
        take_result(job->cluster, job);
    secrets_free(&job->output);
    input_free(&job->input);
    arena_free(&job->arena);
    free(job);
}

static bool has_generated_secret(const struct cluster *cluster)
{
    EACH_CACHED (secret, &cluster->cache, KIND_SECRET) {
        if (secret->set_name == NULL)
            return true;
    }
    return false;
}

static uint64_t checked_digest(const struct cluster *cluster, uint64_t secrets, uint64_t services)
{
    const struct site *site = &cluster->spec->site;
    uint64_t digest = hash_bytes(hash_text(HASH_START, DROVER_VERSION), &site->authorities, sizeof(site->authorities));
    digest = hash_bytes(digest, &site->certificates, sizeof(site->certificates));
    return hash_number(hash_number(digest, secrets), services) | 1;
}

/* Only a report with nothing to tell can be done without. */
struct checked upkeep_checked(const struct cluster *cluster)
{
    const struct upkeep *upkeep = &cluster->upkeep;
    const struct secrets_report *report = &upkeep->report;
    if (upkeep->secrets_digest == 0 || upkeep->services_digest == 0 || report->renew_at_ms == INT64_MAX ||
        report->warnings.count + report->unused.count > 0 || report->check.id != 0 || report->logins.id != 0)
        return (struct checked){0};
    return (struct checked){checked_digest(cluster, upkeep->secrets_digest, upkeep->services_digest),
                            report->renew_at_ms, report->expires_ms};
}

static void trust_last_check(struct cluster *cluster, uint64_t secrets, uint64_t services)
{
    const struct checked *checked = &cluster->stored.status.checked;
    if (checked->digest != checked_digest(cluster, secrets, services))
        return;
    cluster->upkeep.secrets_digest = secrets;
    cluster->upkeep.services_digest = services;
    cluster->upkeep.report = (struct secrets_report){
        .renew_at_ms = checked->renew_at_ms, .expires_ms = checked->expires_ms, .linked = {true, true}};
}

bool upkeep_prepare(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct upkeep *upkeep = &cluster->upkeep;
    uint64_t digest = digest_of(cluster, view, plan, KIND_SECRET);
    if (upkeep->made != NULL && upkeep->made_digest == digest)
        return true;
    json_decref(upkeep->made);
    upkeep->made = NULL;
    if (upkeep->report.renew_at_ms == 0)
        trust_last_check(cluster, digest, digest_of(cluster, view, plan, KIND_SERVICE));
    if (upkeep->secrets_digest == digest && view->now_ms < upkeep->report.renew_at_ms)
        return true;
    if (!secrets_are_needed(cluster->spec) && !has_generated_secret(cluster))
        return true;

    struct secrets_job *job = mem_alloc(sizeof(*job));
    job->cluster = cluster;
    job->manifest = arena_string(&job->arena, cluster_resource(cluster)->resource.manifest);
    job->digest = digest;
    job->site = cluster->spec->site;
    job->secrets_digest = cluster->spec->secrets_digest;
    job->input = input_of(cluster);
    job->input.ingress = arena_string(&job->arena, ingress_of(cluster));
    job->input.sets = sets_of(&job->arena, view, plan);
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

static bool is_current(const struct object *cached, const json_t *wanted, uint64_t applied)
{
    const char *owner = json_text_of(json_array_get(json_at(wanted, "metadata.ownerReferences"), 0), "uid");
    if (cached == NULL || cached->applied != applied || !text_equal(cached->owner_uid, owner))
        return false;
    /* What the server made of our own write is as near as it gets. */
    if (cached->just_written && cached->kind == KIND_SERVICE)
        return true;
    json_t *live = json_reparse(cached->content);
    bool current = is_within(json_object_get(wanted, cached->kind == KIND_SERVICE ? "spec" : "data"), live);
    json_decref(live);
    return current;
}

/* Whoever may read a Secret's annotations need not be allowed to test guesses at its values. */
static uint64_t applied_hash(enum kind kind, const json_t *wanted)
{
    if (kind != KIND_SECRET)
        return json_hash(HASH_START, wanted);
    uint64_t keys = 0;
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(wanted, "data"), key, value)
        keys += hash_text(HASH_START, key);
    return json_hash(keys, json_object_get(wanted, "metadata"));
}

static bool is_headless(const json_t *spec)
{
    const char *first = json_string_value(json_array_get(json_object_get(spec, "clusterIPs"), 0));
    return text_equal(json_text_of(spec, "clusterIP"), "None") || text_equal(first, "None");
}

/* Whether a Service is headless cannot be changed. */
static bool must_be_made_again(const struct object *service, const json_t *wanted)
{
    json_t *live = json_reparse(service->content);
    bool differs = is_headless(live) != is_headless(json_object_get(wanted, "spec"));
    json_decref(live);
    return differs;
}

static void make_way_for(struct cluster *cluster, const json_t *service)
{
    actions_add_service_trial(cluster, service);
    actions_add_delete(cluster, KIND_SERVICE, json_text_at(service, "metadata.name"), true);
}

/* Returns whether every object is as wanted already. */
static bool add_writes(struct cluster *cluster, enum kind kind, const json_t *objects)
{
    bool all_current = true;
    size_t index;
    json_t *wanted;
    json_array_foreach (objects, index, wanted) {
        const char *name = json_text_at(wanted, "metadata.name");
        bool grant = json_object_get(json_at(wanted, "metadata.labels"), LABEL_BUCKET) == NULL;
        const struct object *cached = grant ? references_find(cluster, json_text_at(wanted, "metadata.namespace"), name)
                                            : cache_find(&cluster->cache, kind, name);
        uint64_t applied = applied_hash(kind, wanted);
        if (cached != NULL &&
            (cached->terminating || (is_current(cached, wanted, applied) && (grant || cached->labelled))))
            continue;
        object_annotate_hash(wanted, ANNOTATION_APPLIED, applied);
        if (grant)
            actions_add_grant(cluster, json_incref(wanted));
        else if (kind == KIND_SERVICE && cached != NULL && must_be_made_again(cached, wanted))
            make_way_for(cluster, wanted);
        else
            actions_add_apply(cluster, kind, json_incref(wanted));
        all_current = false;
    }
    return all_current;
}

static void delete_if_ours(struct cluster *cluster, enum kind kind, const char *name)
{
    const struct object *object = cache_find(&cluster->cache, kind, name);
    bool users = false;
    EACH (reference, cluster->spec->references)
        users |= reference->written && text_equal(reference->name, name);
    if (object != NULL && object->labelled && !object->terminating && !users)
        actions_add_delete(cluster, kind, name, true);
}

/* Only at rest, when no pod has an older template that needs them. */
static void delete_unused(struct cluster *cluster)
{
    EACH (name, cluster->upkeep.report.unused)
        delete_if_ours(cluster, KIND_SECRET, *name);
    if (!cluster->spec->remote_server)
        delete_if_ours(cluster, KIND_SERVICE, name_of(&cluster->pass.arena, cluster->name, SUFFIX_REMOTE_SERVICE));
}

static void add_events(struct cluster *cluster)
{
    EACH (event, cluster->upkeep.report.events) {
        cluster_log(cluster, event->warning, event->reason, event->text);
        actions_add_event(cluster, event->warning, event->reason, event->text);
    }
    cluster->upkeep.report.events.count = 0;
}

void upkeep_add_actions(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct upkeep *upkeep = &cluster->upkeep;
    if (upkeep->made != NULL && add_writes(cluster, KIND_SECRET, upkeep->made))
        upkeep->secrets_digest = upkeep->made_digest;
    if (upkeep->made != NULL)
        add_events(cluster);
    json_decref(upkeep->made);
    upkeep->made = NULL;
    if (plan->phase == PHASE_READY && cluster->pass.actions.count == 0)
        delete_unused(cluster);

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
    arena_free(&upkeep->report.arena);
    *upkeep = (struct upkeep){0};
}
