/* The requests that Drover sends to an engine. What they point to lives in the arena. */
#ifndef ESCLIENT_REQUESTS_H
#define ESCLIENT_REQUESTS_H

#include "base/http.h"
#include "crd/engine.h"

/* The node that is spoken to. */
struct dialect {
    enum distribution distribution;
    struct version version;
};

struct http_request es_get_health(struct arena *arena, struct dialect dialect);
struct http_request es_get_settings(struct arena *arena, struct dialect dialect);
struct http_request es_get_state(struct arena *arena, struct dialect dialect, bool with_shards);
struct http_request es_get_node_infos(void);
struct http_request es_get_stores(void);
struct http_request es_get_deprecations(void);
struct http_request es_explain(struct arena *arena, const struct question *question);

/* These answer when the condition holds, or after some seconds. */
struct http_request es_wait_for_nodes(struct arena *arena, int count);
struct http_request es_wait_for_recoveries(void);
struct http_request es_wait_for_relocations(void);

/* A NULL value removes the setting. */
struct http_request es_put_setting(struct arena *arena, enum layer layer, const char *name, const char *value);
/* The engine applies both or neither. */
struct http_request es_put_with_metadata(struct arena *arena, enum layer layer, const char *name, const char *value,
                                         const char *metadata_name, const char *metadata);
struct http_request es_clear_archived(void);
struct http_request es_move_shards(struct arena *arena, struct dialect dialect, const shard_move_list *moves);
struct http_request es_flush(struct dialect dialect);
/* The ID may be NULL. Only an ID takes the vote from a node that is not there. */
struct http_request es_exclude_voter(struct arena *arena, struct dialect dialect, const char *name, const char *id);
struct http_request es_clear_voters(void);

/* For what ECK leaves behind. */
struct http_request es_get_shutdowns(void);
struct http_request es_clear_shutdown(struct arena *arena, const char *node_id);
struct http_request es_clear_desired_nodes(void);

#endif
