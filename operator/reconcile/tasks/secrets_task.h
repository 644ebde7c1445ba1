/* Has the worker thread make a cluster's generated Secrets whenever what they depend on has changed. */
#ifndef OPERATOR_RECONCILE_TASKS_SECRETS_TASK_H
#define OPERATOR_RECONCILE_TASKS_SECRETS_TASK_H

#include "operator/pki/secrets.h"
#include "operator/reconcile/state/resource.h"

struct secrets_task {
    struct resource_state *resource;
    /* The objects were last found to need no write under these digests, so an idle pass renders and checks nothing. */
    uint64_t services_digest, secrets_digest;
    struct io_job *job;
    json_t *made; /* It holds the job's Secrets until the next pass takes them. */
    uint64_t made_digest;
    const char *known_hashes;     /* It is JSON from the last job for the next one, in the report's arena, or NULL. */
    struct secrets_report report; /* It is from the last job. */
    const char *failure;          /* It says why the last job failed, or is NULL. It lives in the report's arena. */
    unsigned written_families;    /* The Secrets of these families were all found to be as the last job made them. */

    /* These are the IDs of the report's checks that every node has passed, or 0. The next Secrets depend on them. */
    uint64_t transport_confirmed, http_confirmed, logins_confirmed;

    /* While the cluster is halted, these say what the Secrets were last written from, and when to try that again. */
    uint64_t halted_digest;
    int64_t halted_retry_at_ms;
    /* While the resource is invalid, the Secrets are made from this spec, in place of the manifest with this hash. */
    struct spec *last_valid;
    const char *last_valid_manifest; /* It is JSON, in that spec's arena. */
    uint64_t last_valid_for;
};

/* Makes the groups' revisions follow the secure settings. */
void secrets_task_mix(struct secrets_task *task);
/* Returns false if it has started a job, or needs certificate_text_require() to be met first. With a job the caller
 * enters ACTIVITY_PREPARING, which the job ends. */
bool secrets_task_prepare(struct secrets_task *task, const struct view *view, const struct plan *plan);
/* Does the same for a cluster in which no edit is carried out, so that certificates are still renewed and access is
 * still withdrawn. It also returns false, with no job, if another pass is needed first. */
bool secrets_task_prepare_halted(struct secrets_task *task, const struct view *view, const struct plan *plan);
/* Returns a digest of the cached objects of a kind, and of all that the wanted ones depend on. */
uint64_t secrets_task_digest(const struct secrets_task *task, const struct view *view, const struct plan *plan,
                             enum kind kind);
/* Returns the sets that exist or that the plan creates. */
set_names secrets_task_sets(struct arena *arena, const struct view *view, const struct plan *plan);
/* Returns what to store in the status so that the next process need not make the Secrets again. It may be zeroed. */
struct checked secrets_task_checked(const struct secrets_task *task);
/* Frees the job's Secrets, so that the next pass makes them again. */
void secrets_task_drop_made(struct secrets_task *task);
void secrets_task_stop(struct secrets_task *task);
/* Returns the credentials that are in effect, as secrets_make() takes them. The caller releases the result. */
json_t *secrets_task_credentials(const struct cache *cache);

#endif
