/* Reads an engine's replies about repositories, snapshots and restores. The results live in the arena. Each function
 * returns false for a reply that is a failure or is incomplete. */
#ifndef ESCLIENT_SNAPSHOT_REPLIES_H
#define ESCLIENT_SNAPSHOT_REPLIES_H

#include "base/http.h"
#include "crd/snapshots.h"
#include "crd/spec.h"

/* Returns the engine's reason for a failure with its deepest cause, or NULL if the reply has none. */
const char *es_read_reason(struct arena *arena, const struct http_reply *reply);
/* Returns true if the engine says that it has no such repository or snapshot. */
bool es_says_missing(const struct http_reply *reply);
/* Returns true if it has the repository but not the snapshot. */
bool es_says_snapshot_is_gone(const struct http_reply *reply);
/* Returns true if it refuses to change a repository that is in use. */
bool es_says_in_use(const struct http_reply *reply);

bool es_read_registration(const struct http_reply *reply, const char *name, const struct repository *wanted,
                          enum registration *registration);
bool es_read_snapshots(struct arena *arena, const struct http_reply *reply, snapshot_list *snapshots);
bool es_read_snapshot_content(struct arena *arena, const struct http_reply *reply, struct snapshot_content *content);
bool es_read_live_indices(struct arena *arena, const struct http_reply *reply, struct live_indices *live);
/* Adds up the recoveries from snapshots. */
bool es_read_recoveries(const struct http_reply *reply, int64_t *recovered_bytes, int64_t *total_bytes);

#endif
