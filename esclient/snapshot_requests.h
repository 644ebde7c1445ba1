/* Requests about repositories, snapshots and restores. What they point to lives in the arena. */
#ifndef ESCLIENT_SNAPSHOT_REQUESTS_H
#define ESCLIENT_SNAPSHOT_REQUESTS_H

#include "base/http.h"
#include "crd/snapshots.h"
#include "crd/spec.h"

struct http_request es_get_repository(struct arena *arena, const char *name);
/* It writes nothing to the repository, because it does not verify it. */
struct http_request es_put_repository(struct arena *arena, const char *name, const struct repository *repository,
                                      bool read_only);
struct http_request es_delete_repository(struct arena *arena, const char *name);
struct http_request es_verify_backup_repository(void);

/* One snapshot that cannot be read fails the whole list, unless such are to be skipped. */
struct http_request es_list_snapshots(struct arena *arena, const char *repository, bool skips_unreadable);
struct http_request es_get_backup(struct arena *arena, const char *snapshot);
struct http_request es_create_backup(struct arena *arena, const char *snapshot, const struct snapshot_writer *writer);
struct http_request es_delete_backup(struct arena *arena, const char *snapshot);

struct http_request es_get_snapshot_content(struct arena *arena, const char *snapshot);
/* It restores no index, not even a system index, and so can be repeated. */
struct http_request es_restore_global_state(struct arena *arena, const char *snapshot,
                                            const struct snapshot_content *content);
/* It removes the persistent settings that keep shards off nodes or hold their allocation, and Drover's notes on them.
 */
struct http_request es_reset_allocation(void);
struct http_request es_restore_indices(struct arena *arena, const char *snapshot, const names *indices,
                                       const names *features, const names *ignored_settings);
struct http_request es_get_live_indices(void);
struct http_request es_get_recoveries(void);

#endif
