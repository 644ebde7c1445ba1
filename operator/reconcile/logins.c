#include "base/log.h"
#include "crd/names.h"
#include "esclient/security.h"
#include "operator/kube/backoff.h"
#include "operator/pki/opensearch_users.h"
#include "operator/reconcile/cluster.h"
#include "operator/reconcile/dial.h"
#include "operator/render/object.h"

#include <stdlib.h>
#include <string.h>

#define ANNOTATION_PASSWORDS "drover.operator/passwords" /* on pods: the ID of the last change of passwords */

enum { UNCHANGED_PASSWORDS_ID = 2 }; /* the ID of a change of passwords is always odd */
enum { RETRY_MS_MIN = 500, RETRY_MS_MAX = 4000, REFUSALS_BEFORE_REWRITE = 10 };

static void annotate_next(struct cluster *cluster);
static void ask_next(struct cluster *cluster, bool same_pod);

static bool is_opensearch(const struct cluster *cluster)
{
    return cluster->stored.journal.distribution == DISTRIBUTION_OPENSEARCH;
}

bool logins_may_act(const struct cluster *cluster)
{
    const struct object *resource = cluster_resource(cluster);
    return resource != NULL && !resource->terminating && !cluster->spec->unmanaged &&
           operator_may_act(cluster->drover, cluster->namespace);
}

static bool may_go_on(const struct cluster *cluster)
{
    return logins_may_act(cluster) && cluster->logins.progress.id == cluster->upkeep.report.logins.id;
}

static void set_pod(struct login_progress *progress, const struct object *pod)
{
    free(progress->pod);
    progress->pod = pod != NULL ? mem_string(pod->name) : NULL;
}

/* A failure is not tried again, because the kubelet refreshes the volume by itself within a minute or two. */
static void on_annotated(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    cluster->logins.progress.call = NULL;
    cluster->drover->work.writes[TARGET_API][!http_ok(reply)]++;
    if (may_go_on(cluster))
        annotate_next(cluster);
}

/* A kubelet refreshes a pod's volumes at once when the pod changes. The probe's password and the engine's then differ
 * for less time than a readiness probe takes to fail. */
static void annotate_next(struct cluster *cluster)
{
    struct login_progress *progress = &cluster->logins.progress;
    const struct object *pod = cluster->cache.objects[KIND_POD];
    while (pod != NULL &&
           (strcmp(pod->name, text_or(progress->pod, "")) <= 0 || pod->terminating || !view_shows_pod(cluster, pod)))
        pod = pod->next;
    set_pod(progress, pod);
    if (pod == NULL) {
        progress->stage = LOGINS_ASKING;
        schedule_wake(&cluster->schedule, 0);
        return;
    }
    struct arena arena = {0};
    json_t *patch = json_object();
    object_annotate_hash(patch, ANNOTATION_PASSWORDS, progress->id);
    struct http_request request = kube_merge(&arena, kind_path(&arena, KIND_POD, cluster->namespace, pod->name), patch,
                                             (struct precondition){.uid = pod->uid});
    progress->call =
        io_call_api(cluster->drover->io, &request, cluster->drover->lease.deadline_ms, on_annotated, cluster);
    json_decref(patch);
    arena_free(&arena);
}

static void on_answer(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct login_progress *progress = &cluster->logins.progress;
    struct io *io = cluster->drover->io;
    progress->call = NULL;
    if (!may_go_on(cluster))
        return;
    if (http_ok(reply)) {
        progress->failures = 0;
        ask_next(cluster, ++progress->login < cluster->upkeep.report.logins.logins.count);
        return;
    }
    log_at(LOG_DEBUG, cluster->key, "logging in to %s: HTTP %d", progress->pod, reply->status);
    /* An OpenSearch node that has missed a change reads all users again with the next. */
    if (++progress->failures % REFUSALS_BEFORE_REWRITE == 0 && reply->status == HTTP_UNAUTHORIZED)
        cluster->logins.sync.written = 0;
    int64_t delay_ms = backoff_ms(io, progress->failures, RETRY_MS_MIN, RETRY_MS_MAX, 0);
    progress->retry_at_ms = io_now_ms(io) + delay_ms;
    schedule_wake(&cluster->schedule, delay_ms);
}

/* A node that is not running reads the passwords as it starts. */
static void ask_next(struct cluster *cluster, bool same_pod)
{
    struct login_progress *progress = &cluster->logins.progress;
    const login_list *logins = &cluster->upkeep.report.logins.logins;
    const struct object *pod = dial_next_pod(cluster, progress->pod, same_pod);
    if (pod == NULL || logins->count == 0) {
        cluster->logins.confirmed = progress->id;
        schedule_wake(&cluster->schedule, 0);
        return;
    }
    if (!text_equal(pod->name, progress->pod) || progress->login >= logins->count)
        progress->login = 0;
    set_pod(progress, pod);
    struct arena arena = {0};
    struct io_peer peer;
    struct error err;
    if (dial_pod(&arena, cluster, pod, &peer, &err) == 0) {
        const struct http_request request = es_authenticate(cluster->stored.journal.distribution);
        peer.user = logins->items[progress->login].user;
        peer.password = logins->items[progress->login].password;
        progress->call = io_call_engine(cluster->drover->io, &peer, &request, on_answer, cluster);
    }
    arena_free(&arena);
}

static const char *cached_history(struct cluster *cluster)
{
    return dial_secret(&cluster->pass.arena, cluster, cluster->name, SUFFIX_PASSWORD_HISTORY, KEY_PASSWORD_HISTORY);
}

json_t *logins_restore_history(struct cluster *cluster, json_t *secrets)
{
    if (cluster->logins.history == NULL || cached_history(cluster) != NULL)
        return secrets;
    json_t *data = json_object();
    object_set_encoded(data, KEY_PASSWORD_HISTORY, cluster->logins.history);
    json_object_set_new(secrets, name_of(&cluster->pass.arena, cluster->name, SUFFIX_PASSWORD_HISTORY), data);
    return secrets;
}

void logins_read_secrets(struct cluster *cluster)
{
    struct logins *logins = &cluster->logins;
    const char *history = cached_history(cluster);
    if (history != NULL && !text_equal(history, logins->history)) {
        free(logins->history);
        logins->history = mem_string(history);
    }
    /* It is part of a digest in the status, which the next process must arrive at too. */
    if (cluster->upkeep.secrets_digest != 0 && cluster->upkeep.report.logins.id == 0)
        logins->confirmed = 0;
    logins->sync.managed = is_opensearch(cluster) && dial_secret(&cluster->pass.arena, cluster, cluster->name,
                                                                 SUFFIX_FILE_REALM, KEY_MANAGED) != NULL;
}

static void reset_progress(struct login_progress *progress)
{
    io_call_cancel(progress->call);
    free(progress->pod);
    *progress = (struct login_progress){0};
}

/* The passwords can differ from their Secrets with no change under way, if someone has set them through the API. */
static uint64_t passwords_to_write(struct logins *logins, const struct login_check *check)
{
    if (!logins->locked_out && logins->sync.written == UNCHANGED_PASSWORDS_ID)
        logins->sync.written = 0;
    return check->id == 0 && logins->locked_out ? UNCHANGED_PASSWORDS_ID : check->id;
}

void logins_start(struct cluster *cluster)
{
    struct logins *logins = &cluster->logins;
    struct login_progress *progress = &logins->progress;
    const struct login_check *check = &cluster->upkeep.report.logins;
    if (check->id != progress->id) {
        reset_progress(progress);
        progress->id = check->id;
        progress->stage = check->in_volumes ? LOGINS_ANNOTATING : LOGINS_ASKING;
    }
    /* No engine is told a password before it is in the Secrets and in their history. */
    if ((cluster->upkeep.written_families & FAMILY_USERS) == 0 || progress->call != NULL || !logins_may_act(cluster))
        return;
    if (progress->stage == LOGINS_ANNOTATING && check->id != 0) {
        annotate_next(cluster);
        return;
    }
    if (is_opensearch(cluster))
        security_sync_start(cluster, passwords_to_write(logins, check));
    if (check->id != 0 && check->id != logins->confirmed &&
        (!is_opensearch(cluster) || logins->sync.written == check->id) &&
        io_now_ms(cluster->drover->io) >= progress->retry_at_ms)
        ask_next(cluster, true);
}

struct unfinished logins_unfinished(struct cluster *cluster)
{
    const struct logins *logins = &cluster->logins;
    uint64_t id = cluster->upkeep.report.logins.id;
    if (id == 0)
        return (struct unfinished){0};
    const struct object *pod =
        dial_next_pod(cluster, logins->progress.stage == LOGINS_ASKING ? logins->progress.pod : NULL, true);
    const char *more = ". It does once its kubelet has refreshed the volume, or it has restarted";
    if (is_opensearch(cluster))
        more = logins->sync.failures > 1 ? arena_printf(&cluster->pass.arena, ". %s", logins->sync.problem) : "";
    return (struct unfinished){"ChangingPasswords",
                               arena_printf(&cluster->pass.arena, "Waiting for %s to accept the new passwords%s",
                                            pod != NULL ? pod->name : "every node", more)};
}

void logins_stop(struct cluster *cluster)
{
    reset_progress(&cluster->logins.progress);
    security_sync_stop(cluster);
    free(cluster->logins.history);
    cluster->logins = (struct logins){0};
}
