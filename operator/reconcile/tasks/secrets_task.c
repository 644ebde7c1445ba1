#include "operator/reconcile/tasks/secrets_task.h"

#include "budget/tasks/lineage.h"
#include "budget/tasks/tenants.h"
#include "crd/names.h"
#include "operator/pki/last_valid.h"
#include "operator/pki/password_history.h"
#include "operator/reconcile/read/dial.h"
#include "operator/reconcile/state/certificate_text.h"
#include "operator/reconcile/state/revisions.h"
#include "operator/render/object.h"

#include <stdlib.h>
#include <string.h>

/* A job holds everything that the worker thread touches. It has its own copy of the spec, which may be edited
 * meanwhile. */
struct secrets_job {
    struct secrets_task *task;
    struct arena arena;
    const char *manifest;
    struct secrets_input input;
    struct site site;
    uint32_t secrets_digest; /* It is copied from the spec. */
    /* These two come from the resource as it is now, even if the manifest is an earlier one. */
    names credentials; /* These are the credentials that the other cluster has consented to, as NAMESPACE/NAME. */
    bool keep_claims;
    struct journal move; /* It has only what lineage_apply() reads. */
    uint64_t digest;
    struct secrets_output output;
    struct error err;
    int result;
};

set_names secrets_task_sets(struct arena *arena, const struct view *view, const struct plan *plan)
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

static const char *ingress_of(const struct secrets_task *task)
{
    EACH_CACHED (service, &task->resource->cache, KIND_SERVICE) {
        if (text_equal(service->name + strnlen(service->name, strlen(task->resource->name)),
                       "-es-" SUFFIX_HTTP_SERVICE))
            return service->ingress;
    }
    return NULL;
}

static bool is_in_effect(const struct object *object)
{
    return object->kind != KIND_CREDENTIAL || object->standing == CREDENTIAL_VALID;
}

/* The digest ends up in the status, so it covers a Secret's version and not its content. */
static uint64_t digest_of_objects(const struct secrets_task *task, uint64_t digest, enum kind kind)
{
    EACH_CACHED (object, &task->resource->cache, kind) {
        if (object->revision == 0 && is_in_effect(object))
            digest = hash_number(digest, kind == KIND_SERVICE ? object->digest : object->version);
    }
    if (kind != KIND_SECRET)
        return digest;
    for (const struct named_watch *named = task->resource->references; named != NULL; named = named->next)
        digest = hash_number(digest, named->object != NULL ? named->object->version : named->unread);
    digest = hash_text(digest_of_objects(task, digest, KIND_CREDENTIAL), ingress_of(task));
    digest = hash_number(digest, task->http_confirmed);
    return hash_number(hash_number(digest, task->transport_confirmed), task->logins_confirmed);
}

uint64_t secrets_task_digest(const struct secrets_task *task, const struct view *view, const struct plan *plan,
                             enum kind kind)
{
    const struct spec *spec = task->resource->spec;
    uint64_t sets = 0;
    EACH (set, view->sets)
        sets += (*set)->terminating ? 0 : hash_text(HASH_START, (*set)->name);
    EACH (set, plan->new_sets)
        sets += hash_text(HASH_START, set->name);
    uint64_t digest = hash_text(hash_text(hash_text(HASH_START, spec->json), spec->uid), spec->propagated);
    if (task->resource->stored.journal.move.state != MOVE_NONE)
        digest = hash_number(digest, task->resource->lineage_inputs);
    return digest_of_objects(task, hash_number(digest, sets), kind);
}

static json_t *own_secrets(const struct secrets_task *task)
{
    json_t *contents = json_object();
    EACH_CACHED (secret, &task->resource->cache, KIND_SECRET)
        json_object_set_new(contents, secret->name, json_reparse(secret->content));
    return contents;
}

/* Only the keys that have a meaning are parsed, so the result is little larger than the cache, which has a limit. */
json_t *secrets_task_credentials(const struct cache *cache)
{
    static const char *const keys[] = {KEY_TRUSTED, "name", "passwordHash", "hash", "userRoles"};
    struct error ignored;
    json_t *credentials = json_object();
    EACH_CACHED (secret, cache, KIND_CREDENTIAL) {
        if (!is_in_effect(secret))
            continue;
        const char *content = text_or(secret->content, "{}");
        json_t *data = json_object();
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            struct span value = scan_member((struct span){content, strlen(content)}, keys[i]);
            if (value.at != NULL)
                json_object_set_new(data, keys[i], json_parse(value.at, value.bytes, &ignored));
        }
        json_object_set_new(credentials, secret->name, data);
    }
    return credentials;
}

/* If the Secret with the password history has been deleted, this adds this process's copy to `secrets`. */
static json_t *restore_history(struct arena *arena, const struct secrets_task *task, json_t *secrets)
{
    if (task->resource->password_history == NULL || dial_cached_history(arena, task->resource) != NULL)
        return secrets;
    json_t *data = json_object();
    render_object_set_encoded(data, KEY_PASSWORD_HISTORY, task->resource->password_history);
    json_object_set_new(secrets, name_of(arena, task->resource->name, SUFFIX_PASSWORD_HISTORY), data);
    return secrets;
}

static struct secrets_input input_of(struct secrets_task *task)
{
    const struct journal *journal = &task->resource->stored.journal;
    struct arena arena = {0};
    json_t *named = json_object();
    for (const struct named_watch *each = task->resource->references; each != NULL; each = each->next) {
        const struct reference reference = {each->namespace, each->name, .config_map = each->kind == KIND_CONFIGMAP};
        if (each->object != NULL)
            json_object_set_new(named, reference_key(&arena, &reference), json_reparse(each->object->content));
        else if (each->unread)
            json_object_set_new(named, reference_key(&arena, &reference), json_null());
    }
    json_t *existing = restore_history(&arena, task, own_secrets(task));
    arena_free(&arena);
    return (struct secrets_input){
        .spec = task->resource->spec,
        .existing = existing,
        .named = named,
        .credentials = secrets_task_credentials(&task->resource->cache),
        .confirmed = task->transport_confirmed,
        .http_confirmed = task->http_confirmed,
        .logins_confirmed = task->logins_confirmed,
        /* Nobody relies on the Secrets of a resource that is joining a cluster until one of its nodes has done so. */
        .formed = journal->uuid != NULL && (journal->move.state != MOVE_TAKING || journal->members.count > 0),
        .wall_ms = io_wall_ms(task->resource->io),
    };
}

static void input_free(const struct secrets_input *input)
{
    json_decref((json_t *)input->existing);
    json_decref((json_t *)input->named);
    json_decref((json_t *)input->credentials);
    json_decref((json_t *)input->known_hashes);
}

void secrets_task_mix(struct secrets_task *task)
{
    if (!task->resource->spec->valid || !task->resource->spec->secure_settings)
        return;
    uint64_t digest = digest_of_objects(task, HASH_START, KIND_SECRET);
    if (digest == task->resource->secrets_mixed)
        return;
    struct secrets_input input = input_of(task);
    revisions_mix_secrets(task->resource, &input);
    task->resource->secrets_mixed = digest;
    input_free(&input);
}

static const char *credential_of(struct arena *arena, const struct link *link)
{
    return arena_printf(arena, "%s/%s", link->namespace, link->credential);
}

static names consented_credentials(struct arena *arena, struct spec *spec)
{
    names credentials = {0};
    link_list links = tenants_links(arena, spec);
    EACH (link, links) {
        if (!(*link)->refused)
            names_add(arena, &credentials, credential_of(arena, *link));
    }
    return credentials;
}

static void make_secrets(void *data)
{
    struct secrets_job *job = data;
    json_t *manifest = json_reparse(job->manifest);
    struct spec *spec = last_valid_read(manifest, &job->site);
    link_list links = tenants_links(&spec->arena, spec);
    EACH (link, links)
        (*link)->refused = !names_have(&job->credentials, credential_of(&spec->arena, *link));
    lineage_apply(spec, &job->move);
    spec->keep_claims |= job->keep_claims;
    spec->secrets_digest = job->secrets_digest;
    job->input.spec = spec;
    job->result = secrets_make(&job->input, &job->output, &job->err);
    if (!job->input.only_reports)
        last_valid_record(spec, &job->output);
    spec_free(spec);
    json_decref(manifest);
}

static void take_result(struct secrets_task *task, struct secrets_job *job)
{
    task->job = NULL;
    schedule_enter(task->resource->schedule, ACTIVITY_IDLE);
    task->made = json_incref(job->output.secrets);
    task->made_digest = job->digest;
    arena_free(&task->report.arena);
    task->report = job->output.report;
    task->known_hashes = json_print(&task->report.arena, job->output.known_hashes);
    task->failure = job->result != 0 ? arena_string(&task->report.arena, job->err.message) : NULL;
    job->output.report = (struct secrets_report){0};
    schedule_wake(task->resource->schedule, 0);
}

static void on_secrets_made(void *data, bool cancelled);

/* The job goes to the back of the worker's queue with the hashes that it has so far, so other clusters get a turn. */
static void go_on(struct secrets_task *task, struct secrets_job *job)
{
    json_decref((json_t *)job->input.known_hashes);
    job->input.known_hashes = json_incref(job->output.known_hashes);
    job->input.wall_ms = io_wall_ms(task->resource->io);
    secrets_free(&job->output);
    task->job = io_job_start(task->resource->io, make_secrets, on_secrets_made, job);
}

static void on_secrets_made(void *data, bool cancelled)
{
    struct secrets_job *job = data;
    if (!cancelled && job->output.unfinished) {
        go_on(job->task, job);
        return;
    }
    if (!cancelled)
        take_result(job->task, job);
    secrets_free(&job->output);
    input_free(&job->input);
    arena_free(&job->arena);
    free(job);
}

static bool has_generated_secret(const struct secrets_task *task)
{
    EACH_CACHED (secret, &task->resource->cache, KIND_SECRET) {
        if (secret->set_name == NULL)
            return true;
    }
    return false;
}

static uint64_t checked_digest(const struct secrets_task *task, uint64_t secrets, uint64_t services)
{
    const struct site *site = &task->resource->spec->site;
    uint64_t digest = hash_bytes(hash_text(HASH_START, DROVER_VERSION), &site->authorities, sizeof(site->authorities));
    digest = hash_bytes(digest, &site->certificates, sizeof(site->certificates));
    return hash_number(hash_number(digest, secrets), services) | 1;
}

/* The next process can skip the job only if the report has no warning and no work under way. */
struct checked secrets_task_checked(const struct secrets_task *task)
{
    const struct secrets_report *report = &task->report;
    if (task->secrets_digest == 0 || task->services_digest == 0 || report->renew_at_ms == INT64_MAX ||
        report->warnings.count + report->unused.count > 0 || report->check.id != 0 || report->logins.id != 0 ||
        report->http_check.id != 0 || report->ca_step != NULL)
        return (struct checked){0};
    return (struct checked){checked_digest(task, task->secrets_digest, task->services_digest), report->renew_at_ms,
                            report->expires_ms};
}

static void trust_last_check(struct secrets_task *task, uint64_t secrets, uint64_t services)
{
    const struct checked *checked = &task->resource->stored.status.checked;
    if (checked->digest != checked_digest(task, secrets, services))
        return;
    task->secrets_digest = secrets;
    task->services_digest = services;
    task->written_families = FAMILY_ALL;
    task->report = (struct secrets_report){
        .renew_at_ms = checked->renew_at_ms, .expires_ms = checked->expires_ms, .linked = {true, true}};
}

/* The plan's phase is not enough here, because a failing write can hide the phase Invalid. */
static bool is_invalid(const struct secrets_task *task, const struct plan *plan)
{
    const struct spec *spec = task->resource->spec;
    return plan->phase == PHASE_INVALID || !spec->valid || spec->security != plan->journal.security ||
           spec->distribution != plan->journal.distribution;
}

/* It starts none while a cached Secret lacks its text, which the job would take for a certificate that is lost. */
static void start_job(struct secrets_task *task, const struct view *view, const struct plan *plan, uint64_t digest,
                      bool halted)
{
    if (certificate_text_require(task->resource) != NULL)
        return;
    struct secrets_job *job = mem_alloc(sizeof(*job));
    job->task = task;
    job->manifest = arena_string(
        &job->arena, text_or(task->last_valid_manifest, resource_object(task->resource)->resource.manifest));
    job->digest = digest;
    job->site = task->resource->spec->site;
    job->credentials = consented_credentials(&job->arena, task->resource->spec);
    job->keep_claims = task->resource->spec->keep_claims;
    const struct journal *journal = &task->resource->stored.journal;
    job->move = (struct journal){
        .move = {journal->move.state, journal->move.is_source, .other = arena_string(&job->arena, journal->move.other)},
        .cluster_name = arena_string(&job->arena, journal->cluster_name),
        .origin = arena_string(&job->arena, journal->origin)};
    job->secrets_digest = task->resource->spec->secrets_digest;
    job->input = input_of(task);
    job->input.known_hashes = task->known_hashes != NULL ? json_reparse(task->known_hashes) : json_object();
    job->input.ingress = arena_string(&job->arena, ingress_of(task));
    job->input.sets = secrets_task_sets(&job->arena, view, plan);
    job->input.keeps_names = halted;
    job->input.only_reports = halted && is_invalid(task, plan) && task->last_valid == NULL;
    io_random(task->resource->io, job->input.seed, sizeof(job->input.seed));
    task->secrets_digest = 0;
    task->halted_digest = 0;
    task->written_families = 0;
    task->job = io_job_start(task->resource->io, make_secrets, on_secrets_made, job);
}

void secrets_task_drop_made(struct secrets_task *task)
{
    json_decref(task->made);
    task->made = NULL;
}

static void forget_last_valid(struct secrets_task *task)
{
    spec_free(task->last_valid);
    task->last_valid = NULL;
    task->last_valid_manifest = NULL;
    task->last_valid_for = 0;
}

static void recall_last_valid(struct secrets_task *task)
{
    json_t *existing = own_secrets(task);
    json_t *manifest = last_valid_manifest(task->resource->spec, existing, &task->resource->stored.journal);
    forget_last_valid(task);
    task->last_valid_for = task->resource->manifest_hash;
    if (manifest != NULL) {
        task->last_valid = last_valid_read(manifest, &task->resource->spec->site);
        task->last_valid_manifest = json_print(&task->last_valid->arena, manifest);
    }
    json_decref(manifest);
    json_decref(existing);
}

bool secrets_task_prepare_halted(struct secrets_task *task, const struct view *view, const struct plan *plan)
{
    if (!is_invalid(task, plan)) {
        forget_last_valid(task);
    } else if (task->last_valid_for != task->resource->manifest_hash) {
        /* The job has to wait for the next pass, which watches the Secrets that the last valid spec names. */
        recall_last_valid(task);
        return false;
    }
    uint64_t digest = hash_number(secrets_task_digest(task, view, plan, KIND_SECRET), task->resource->manifest_hash);
    if (task->made != NULL && task->made_digest == digest)
        return true;
    secrets_task_drop_made(task);
    if (task->halted_digest == digest && view->now_ms < task->report.renew_at_ms &&
        view->now_ms < task->halted_retry_at_ms)
        return true;
    start_job(task, view, plan, digest, true);
    return false;
}

bool secrets_task_prepare(struct secrets_task *task, const struct view *view, const struct plan *plan)
{
    forget_last_valid(task);
    uint64_t digest = secrets_task_digest(task, view, plan, KIND_SECRET);
    if (task->made != NULL && task->made_digest == digest)
        return true;
    secrets_task_drop_made(task);
    if (task->report.renew_at_ms == 0)
        trust_last_check(task, digest, secrets_task_digest(task, view, plan, KIND_SERVICE));
    if (task->secrets_digest == digest && view->now_ms < task->report.renew_at_ms)
        return true;
    if (!secrets_are_needed(task->resource->spec) && !has_generated_secret(task)) {
        task->failure = NULL;
        return true;
    }
    start_job(task, view, plan, digest, false);
    return false;
}

void secrets_task_stop(struct secrets_task *task)
{
    forget_last_valid(task);
    io_job_cancel(task->job);
    json_decref(task->made);
    arena_free(&task->report.arena);
    *task = (struct secrets_task){0};
}
