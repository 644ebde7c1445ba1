/* Reads an engine's replies into a struct engine, whose strings and lists live in the arena. A reply that lacks
 * anything that it should have is an error, because what is missing would otherwise read as "nothing there". */
#ifndef ESCLIENT_REPLIES_H
#define ESCLIENT_REPLIES_H

#include "base/http.h"
#include "base/json.h"
#include "crd/engine.h"

int es_read_health(const struct http_reply *reply, struct engine *engine, struct error *err);
int es_read_node_infos(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err);
int es_read_settings(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err);
/* After es_read_health(), whose counts it is checked against. */
int es_read_state(struct arena *arena, const struct http_reply *reply, bool with_shards, struct engine *engine,
                  struct error *err);
/* After es_read_state(). */
int es_read_stores(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err);
int es_read_shutdowns(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err);
/* A failure is part of the result. `version` is that of the node that answered. */
struct deprecations es_read_deprecations(struct arena *arena, const struct http_reply *reply, struct version version);
/* Nodes that are `leaving` are left out, because only Drover's own filter keeps the shard off them. */
int es_read_explanation(struct arena *arena, const struct http_reply *reply, const names *leaving,
                        struct explanation *explanation, struct error *err);

/* Returns the body of a reply that is 2xx, which the caller releases with json_decref(), or NULL. */
json_t *es_read_json(const struct http_reply *reply, struct error *err);
/* Returns the address in "10.0.0.1:9300" or "[fd00::1]:9300", or NULL. */
const char *es_read_address(struct arena *arena, const char *transport);
/* For a reply that is not 2xx. Returns -1. */
int es_read_failure(const struct http_reply *reply, struct error *err);

#endif
