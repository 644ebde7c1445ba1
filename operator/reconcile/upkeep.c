/* Keeps a cluster's Services and generated Secrets as they should be. They carry no risk, so they need no plan. */
#include "budget/tasks/tenants.h"
#include "crd/names.h"
#include "operator/pki/last_valid.h"
#include "operator/reconcile/cluster.h"
#include "operator/reconcile/revisions.h"
#include "operator/render/object.h"

#include <stdlib.h>
#include <string.h>

enum { HALTED_RETRY_MS = 30000 };

/* Everything that the worker thread touches. It has its own copy of the spec, which may be edited meanwhile. */
struct secrets_job {
    struct cluster *cluster;
    struct arena arena;
    const char *manifest;
    struct secrets_input input;
    struct site site;
    uint32_t secrets_digest; /* the spec's */
    /* These two come from the resource as it is now, even if the manifest is an earlier one. */
    names grants; /* of its references that have consent, as NAMESPACE/NAME */
    bool keep_claims;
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
    digest = hash_number(digest, cluster->http_confirmation.confirmed);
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
        .existing = logins_restore_history(cluster, contents_of(cluster, KIND_SECRET)),
        .named = named,
        .grants = contents_of(cluster, KIND_GRANT),
        .confirmed = cluster->confirmation.confirmed,
        .http_confirmed = cluster->http_confirmation.confirmed,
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

static const char *grant_of(struct arena *arena, const struct link *link)
{
    return arena_printf(arena, "%s/%s", link->namespace, link->grant);
}

static names consented_grants(struct arena *arena, struct spec *spec)
{
    names grants = {0};
    link_list links = tenants_links(arena, spec);
    EACH (link, links) {
        if (!(*link)->refused)
            names_add(arena, &grants, grant_of(arena, *link));
    }
    return grants;
}

static void make_secrets(void *data)
{
    struct secrets_job *job = data;
    json_t *manifest = json_reparse(job->manifest);
    struct spec *spec = last_valid_read(manifest, &job->site);
    link_list links = tenants_links(&spec->arena, spec);
    EACH (link, links)
        (*link)->refused = !names_have(&job->grants, grant_of(&spec->arena, *link));
    spec->keep_claims |= job->keep_claims;
    spec->secrets_digest = job->secrets_digest;
    job->input.spec = spec;
    job->result = secrets_make(&job->input, &job->output, &job->err);
    if (!job->input.only_reports)
        last_valid_record(spec, &job->output);
    spec_free(spec);
    json_decref(manifest);
}

static void take_result(struct cluster *cluster, struct secrets_job *job)
{
    struct upkeep *upkeep = &cluster->upkeep;
    upkeep->job = NULL;
    schedule_enter(&cluster->schedule, ACTIVITY_IDLE);
    upkeep->made = json_incref(job->output.secrets);
    upkeep->made_digest = job->digest;
    arena_free(&upkeep->report.arena);
    upkeep->report = job->output.report;
    upkeep->failure = job->result != 0 ? arena_string(&upkeep->report.arena, job->err.message) : NULL;
    job->output.report = (struct secrets_report){0};
    schedule_wake(&cluster->schedule, 0);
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
        report->warnings.count + report->unused.count > 0 || report->check.id != 0 || report->logins.id != 0 ||
        report->http_check.id != 0 || report->ca_step != NULL || !served_is_settled(cluster))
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
    cluster->upkeep.written_families = FAMILY_ALL;
    cluster->upkeep.report = (struct secrets_report){
        .renew_at_ms = checked->renew_at_ms, .expires_ms = checked->expires_ms, .linked = {true, true}};
}

/* The phase alone does not tell, because it may be that of a failing write. */
static bool is_invalid(const struct cluster *cluster, const struct plan *plan)
{
    const struct spec *spec = cluster->spec;
    return plan->phase == PHASE_INVALID || !spec->valid || spec->security != plan->journal.security ||
           spec->distribution != plan->journal.distribution;
}

static void start_job(struct cluster *cluster, const struct view *view, const struct plan *plan, uint64_t digest,
                      bool halted)
{
    struct upkeep *upkeep = &cluster->upkeep;
    struct secrets_job *job = mem_alloc(sizeof(*job));
    job->cluster = cluster;
    job->manifest =
        arena_string(&job->arena, text_or(upkeep->last_valid_manifest, cluster_resource(cluster)->resource.manifest));
    job->digest = digest;
    job->site = cluster->spec->site;
    job->grants = consented_grants(&job->arena, cluster->spec);
    job->keep_claims = cluster->spec->keep_claims;
    job->secrets_digest = cluster->spec->secrets_digest;
    job->input = input_of(cluster);
    job->input.ingress = arena_string(&job->arena, ingress_of(cluster));
    job->input.sets = sets_of(&job->arena, view, plan);
    job->input.keeps_names = halted;
    job->input.only_reports = halted && is_invalid(cluster, plan) && upkeep->last_valid == NULL;
    io_random(cluster->drover->io, job->input.seed, sizeof(job->input.seed));
    upkeep->secrets_digest = 0;
    upkeep->halted_digest = 0;
    upkeep->written_families = 0;
    upkeep->job = io_job_start(cluster->drover->io, make_secrets, on_secrets_made, job);
}

void upkeep_drop_made(struct upkeep *upkeep)
{
    json_decref(upkeep->made);
    upkeep->made = NULL;
}

static void forget_last_valid(struct upkeep *upkeep)
{
    spec_free(upkeep->last_valid);
    upkeep->last_valid = NULL;
    upkeep->last_valid_manifest = NULL;
    upkeep->last_valid_for = 0;
}

static void recall_last_valid(struct cluster *cluster)
{
    struct upkeep *upkeep = &cluster->upkeep;
    json_t *existing = contents_of(cluster, KIND_SECRET);
    json_t *manifest = last_valid_manifest(cluster->spec, existing, &cluster->stored.journal);
    forget_last_valid(upkeep);
    upkeep->last_valid_for = cluster->manifest_hash;
    if (manifest != NULL) {
        upkeep->last_valid = last_valid_read(manifest, &cluster->spec->site);
        upkeep->last_valid_manifest = json_print(&upkeep->last_valid->arena, manifest);
    }
    json_decref(manifest);
    json_decref(existing);
}

bool upkeep_prepare_halted(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct upkeep *upkeep = &cluster->upkeep;
    if (!is_invalid(cluster, plan)) {
        forget_last_valid(upkeep);
    } else if (upkeep->last_valid_for != cluster->manifest_hash) {
        /* The next pass follows the Secrets that it names. */
        recall_last_valid(cluster);
        return false;
    }
    uint64_t digest = hash_number(digest_of(cluster, view, plan, KIND_SECRET), cluster->manifest_hash);
    if (upkeep->made != NULL && upkeep->made_digest == digest)
        return true;
    upkeep_drop_made(upkeep);
    if (upkeep->halted_digest == digest && view->now_ms < upkeep->report.renew_at_ms &&
        view->now_ms < upkeep->halted_retry_at_ms)
        return true;
    start_job(cluster, view, plan, digest, true);
    return false;
}

bool upkeep_prepare(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct upkeep *upkeep = &cluster->upkeep;
    forget_last_valid(upkeep);
    uint64_t digest = digest_of(cluster, view, plan, KIND_SECRET);
    if (upkeep->made != NULL && upkeep->made_digest == digest)
        return true;
    upkeep_drop_made(upkeep);
    if (upkeep->report.renew_at_ms == 0)
        trust_last_check(cluster, digest, digest_of(cluster, view, plan, KIND_SERVICE));
    if (upkeep->secrets_digest == digest && view->now_ms < upkeep->report.renew_at_ms)
        return true;
    if (!secrets_are_needed(cluster->spec) && !has_generated_secret(cluster)) {
        upkeep->failure = NULL;
        return true;
    }
    start_job(cluster, view, plan, digest, false);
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

/* Returns whether the object is as wanted already. */
static bool add_write(struct cluster *cluster, enum kind kind, json_t *wanted)
{
    const char *name = json_text_at(wanted, "metadata.name");
    bool grant = json_object_get(json_at(wanted, "metadata.labels"), LABEL_BUCKET) == NULL;
    const struct object *cached = grant ? references_find(cluster, json_text_at(wanted, "metadata.namespace"), name)
                                        : cache_find(&cluster->cache, kind, name);
    uint64_t applied = applied_hash(kind, wanted);
    if (cached != NULL && (cached->terminating || (is_current(cached, wanted, applied) && (grant || cached->labelled))))
        return true;
    object_annotate_hash(wanted, ANNOTATION_APPLIED, applied);
    if (grant)
        actions_add_grant(cluster, json_incref(wanted));
    else if (kind == KIND_SERVICE && cached != NULL && must_be_made_again(cached, wanted))
        make_way_for(cluster, wanted);
    else
        actions_add_apply(cluster, kind, json_incref(wanted));
    return false;
}

/* Returns whether every object is as wanted already. */
static bool add_writes(struct cluster *cluster, enum kind kind, const json_t *objects)
{
    bool all_current = true;
    size_t index;
    json_t *wanted;
    json_array_foreach (objects, index, wanted)
        all_current &= add_write(cluster, kind, wanted);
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

static struct action *last_action(struct cluster *cluster)
{
    return &cluster->pass.actions.items[cluster->pass.actions.count - 1];
}

static void add_events(struct cluster *cluster)
{
    EACH (event, cluster->upkeep.report.events) {
        if ((event->family & cluster->pass.failed_families) != 0)
            continue;
        cluster_log(cluster, event->warning, event->reason, event->text);
        actions_add_event(cluster, event->warning, event->reason, event->text);
        last_action(cluster)->needs = event->family;
    }
    cluster->upkeep.report.events.count = 0;
}

void upkeep_add_actions(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct upkeep *upkeep = &cluster->upkeep;
    if (upkeep->made != NULL && add_writes(cluster, KIND_SECRET, upkeep->made)) {
        upkeep->secrets_digest = upkeep->made_digest;
        upkeep->written_families = FAMILY_ALL;
    }
    if (upkeep->made != NULL)
        add_events(cluster);
    upkeep_drop_made(upkeep);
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

static bool has_wanted_data(const struct object *secret, const json_t *wanted)
{
    json_t *live = json_reparse(secret->content);
    bool has = is_within(json_object_get(wanted, "data"), live);
    json_decref(live);
    return has;
}

/* Returns whether the Secret needs no write. One that has another owner is never written, and if it needs to be, nor
 * are those that are derived from it. */
static bool add_halted_write(struct cluster *cluster, json_t *wanted, unsigned family)
{
    const json_t *labels = json_at(wanted, "metadata.labels");
    /* Nothing is derived from a set's certificate, or from what lets this cluster into another. */
    bool is_source = json_object_get(labels, LABEL_SET) == NULL && json_object_get(labels, LABEL_BUCKET) != NULL;
    const struct object *cached = cache_find(&cluster->cache, KIND_SECRET, json_text_at(wanted, "metadata.name"));
    if ((cluster->pass.failed_families & family) != 0)
        return false;
    if (cached != NULL && view_has_other_owner(cluster, cached)) {
        bool current = has_wanted_data(cached, wanted);
        cluster->pass.failed_families |= is_source && !current ? family : 0;
        return current;
    }
    if (add_write(cluster, KIND_SECRET, wanted))
        return true;
    last_action(cluster)->optional = true;
    last_action(cluster)->needs = family;
    last_action(cluster)->provides = is_source ? family : 0;
    cluster->upkeep.halted_retry_at_ms = io_wall_ms(cluster->drover->io) + HALTED_RETRY_MS;
    return false;
}

void upkeep_add_halted_actions(struct cluster *cluster)
{
    struct upkeep *upkeep = &cluster->upkeep;
    upkeep->halted_digest = upkeep->made_digest;
    upkeep->halted_retry_at_ms = INT64_MAX;
    upkeep->written_families = FAMILY_ALL;
    size_t index;
    json_t *wanted;
    json_array_foreach (upkeep->made, index, wanted) {
        unsigned family = upkeep->report.families.items[index];
        if (!add_halted_write(cluster, wanted, family))
            upkeep->written_families &= ~family;
    }
    add_events(cluster);
    upkeep_drop_made(upkeep);
}

void upkeep_stop(struct upkeep *upkeep)
{
    forget_last_valid(upkeep);
    io_job_cancel(upkeep->job);
    json_decref(upkeep->made);
    arena_free(&upkeep->report.arena);
    *upkeep = (struct upkeep){0};
}
