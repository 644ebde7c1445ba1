#include "operator/reconcile/tasks/logins.h"

#include "base/log.h"
#include "crd/names.h"
#include "esclient/security.h"
#include "operator/kube/backoff.h"
#include "operator/pki/opensearch_users.h"
#include "operator/reconcile/read/dial.h"
#include "operator/render/object.h"

#include <stdlib.h>
#include <string.h>

#define ANNOTATION_PASSWORDS "drover.operator/passwords" /* It holds the ID of the last change of passwords. */

enum { UNCHANGED_PASSWORDS_ID = 2 }; /* The ID of a real change of passwords is always odd. */
enum { RETRY_MS_MIN = 500, RETRY_MS_MAX = 4000, REFUSALS_BEFORE_REWRITE = 10 };

static void annotate_next(struct logins *logins);
static void ask_next(struct logins *logins, bool same_pod);

static bool is_opensearch(const struct logins *logins)
{
    return logins->resource->stored.journal.distribution == DISTRIBUTION_OPENSEARCH;
}

static bool may_go_on(const struct logins *logins)
{
    return resource_is_managed(logins->resource) && logins->progress.id == logins->secrets->report.logins.id;
}

static void set_pod(struct login_progress *progress, const struct object *pod)
{
    free(progress->pod);
    progress->pod = pod != NULL ? mem_string(pod->name) : NULL;
}

/* A failed annotation is not tried again, because the kubelet refreshes the volume by itself within a minute or two. */
static void on_annotated(void *context, const struct http_reply *reply)
{
    struct logins *logins = context;
    logins->progress.call = NULL;
    logins->resource->runtime->work.writes[TARGET_API][!http_ok(reply)]++;
    if (may_go_on(logins))
        annotate_next(logins);
}

/* A kubelet refreshes a pod's volumes at once when the pod changes. The probe's password and the engine's then differ
 * for less time than a readiness probe takes to fail. */
static void annotate_next(struct logins *logins)
{
    struct login_progress *progress = &logins->progress;
    const struct object *pod = logins->resource->cache.objects[KIND_POD];
    while (pod != NULL && (strcmp(pod->name, text_or(progress->pod, "")) <= 0 || pod->terminating ||
                           !resource_shows_pod(logins->resource, pod)))
        pod = pod->next;
    set_pod(progress, pod);
    if (pod == NULL) {
        progress->stage = LOGINS_ASKING;
        schedule_wake(logins->resource->schedule, 0);
        return;
    }
    struct arena arena = {0};
    json_t *patch = json_object();
    render_object_annotate_hash(patch, ANNOTATION_PASSWORDS, progress->id);
    struct http_request request =
        kube_merge(&arena, kind_path(&arena, KIND_POD, logins->resource->namespace, pod->name), patch,
                   (struct precondition){.uid = pod->uid});
    progress->call = io_call_api(logins->resource->io, &request, logins->resource->runtime->lease->deadline_ms,
                                 on_annotated, logins);
    json_decref(patch);
    arena_free(&arena);
}

static void on_answer(void *context, const struct http_reply *reply)
{
    struct logins *logins = context;
    struct login_progress *progress = &logins->progress;
    struct io *io = logins->resource->io;
    progress->call = NULL;
    if (!may_go_on(logins))
        return;
    if (http_ok(reply)) {
        progress->failures = 0;
        ask_next(logins, ++progress->login < logins->secrets->report.logins.logins.count);
        return;
    }
    log_at(LOG_DEBUG, logins->resource->key, "logging in to %s: HTTP %d", progress->pod, reply->status);
    /* The users are written again, because an OpenSearch node that has missed a change reads them all with the next
     * one. */
    if (++progress->failures % REFUSALS_BEFORE_REWRITE == 0 && reply->status == HTTP_UNAUTHORIZED)
        logins->sync.written = 0;
    int64_t delay_ms = backoff_ms(io, progress->failures, RETRY_MS_MIN, RETRY_MS_MAX, 0);
    progress->retry_at_ms = io_now_ms(io) + delay_ms;
    schedule_wake(logins->resource->schedule, delay_ms);
}

/* A node that is not running reads the passwords as it starts. */
static void ask_next(struct logins *logins, bool same_pod)
{
    struct login_progress *progress = &logins->progress;
    const login_list *wanted = &logins->secrets->report.logins.logins;
    const struct object *pod = dial_next_pod(logins->resource, progress->pod, same_pod);
    if (pod == NULL || wanted->count == 0) {
        logins->secrets->logins_confirmed = progress->id;
        schedule_wake(logins->resource->schedule, 0);
        return;
    }
    if (!text_equal(pod->name, progress->pod) || progress->login >= wanted->count)
        progress->login = 0;
    set_pod(progress, pod);
    struct arena arena = {0};
    struct io_peer peer;
    struct error err;
    if (dial_pod(&arena, logins->resource, pod, &peer, &err) == 0) {
        const struct http_request request = es_authenticate(logins->resource->stored.journal.distribution);
        peer.user = wanted->items[progress->login].user;
        peer.password = wanted->items[progress->login].password;
        progress->call = io_call_engine(logins->resource->io, &peer, &request, on_answer, logins);
    }
    arena_free(&arena);
}

void logins_read_secrets(struct arena *arena, struct logins *logins)
{

    const char *history = dial_cached_history(arena, logins->resource);
    if (history != NULL && !text_equal(history, logins->resource->password_history)) {
        free(logins->resource->password_history);
        logins->resource->password_history = mem_string(history);
    }
    /* The confirmed ID goes into a digest in the status. It is cleared after a change, so that a new process arrives at
     * the same digest. */
    if (logins->secrets->secrets_digest != 0 && logins->secrets->report.logins.id == 0)
        logins->secrets->logins_confirmed = 0;
    logins->sync.status.managed = is_opensearch(logins) && dial_secret(arena, logins->resource, logins->resource->name,
                                                                       SUFFIX_FILE_REALM, KEY_MANAGED) != NULL;
}

static void reset_progress(struct login_progress *progress)
{
    io_call_cancel(progress->call);
    free(progress->pod);
    *progress = (struct login_progress){0};
}

/* The passwords can differ from their Secrets with no change under way, if someone has set them through the API. */
static uint64_t passwords_to_write(struct logins *logins, const struct login_check *check, bool locked_out)
{
    if (!locked_out && logins->sync.written == UNCHANGED_PASSWORDS_ID)
        logins->sync.written = 0;
    return check->id == 0 && locked_out ? UNCHANGED_PASSWORDS_ID : check->id;
}

void logins_start(struct arena *arena, struct logins *logins, const struct reader *reader)
{

    struct login_progress *progress = &logins->progress;
    const struct login_check *check = &logins->secrets->report.logins;
    if (check->id != progress->id) {
        reset_progress(progress);
        progress->id = check->id;
        progress->stage = check->in_volumes ? LOGINS_ANNOTATING : LOGINS_ASKING;
    }
    /* No engine is told a password before it is in the Secrets and in their history. */
    if ((logins->secrets->written_families & FAMILY_USERS) == 0 || progress->call != NULL ||
        !resource_is_managed(logins->resource))
        return;
    if (progress->stage == LOGINS_ANNOTATING && check->id != 0) {
        annotate_next(logins);
        return;
    }
    if (is_opensearch(logins) && !move_only_follows(&logins->resource->stored.journal.move))
        security_sync_start(arena, &logins->sync, passwords_to_write(logins, check, reader->locked_out),
                            reader->master);
    if (check->id != 0 && check->id != logins->secrets->logins_confirmed &&
        (!is_opensearch(logins) || logins->sync.written == check->id) &&
        io_now_ms(logins->resource->io) >= progress->retry_at_ms)
        ask_next(logins, true);
}

struct unfinished logins_unfinished(struct arena *arena, struct logins *logins)
{

    uint64_t id = logins->secrets->report.logins.id;
    if (id == 0)
        return (struct unfinished){0};
    const struct object *pod =
        dial_next_pod(logins->resource, logins->progress.stage == LOGINS_ASKING ? logins->progress.pod : NULL, true);
    const char *more = ". It does once its kubelet has refreshed the volume, or it has restarted";
    if (is_opensearch(logins))
        more = logins->sync.failures > 1 ? arena_printf(arena, ". %s", logins->sync.status.problem) : "";
    return (struct unfinished){"ChangingPasswords", arena_printf(arena, "Waiting for %s to accept the new passwords%s",
                                                                 pod != NULL ? pod->name : "every node", more)};
}

void logins_stop(struct logins *logins)
{
    reset_progress(&logins->progress);
    security_sync_stop(&logins->sync);
}
