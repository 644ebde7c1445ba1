/* Asks an engine for its shards' sizes, its indices' allocation filters and its nodes' attributes. */
#ifndef ESCLIENT_PLACEMENT_H
#define ESCLIENT_PLACEMENT_H

#include "base/error.h"
#include "base/http.h"
#include "crd/engine.h"

enum { PLACEMENT_SIZES, PLACEMENT_FILTERS, PLACEMENT_ATTRIBUTES, PLACEMENT_PARTS };
extern const char *const ES_PLACEMENT_PATHS[PLACEMENT_PARTS];

/* Sets engine->placement from the replies to those paths. It comes after es_read_state(). */
int es_read_placement(struct arena *arena, const struct http_reply replies[PLACEMENT_PARTS], struct engine *engine,
                      struct error *err);

#endif
