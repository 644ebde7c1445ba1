/* Reads one cluster with the user's own rights, and makes the view of it that the operator would. */
#ifndef OPERATOR_CLI_LIVE_H
#define OPERATOR_CLI_LIVE_H

#include "operator/cli/client.h"
#include "operator/reconcile/read/view.h"

struct live {
    struct arena arena; /* The view lives here. */
    struct resource_state resource;
    json_t *objects[KIND_COUNT]; /* These are arrays, as the API server sent them. */
    struct view view;
    const char *left_alone; /* It says why the operator would not act on the cluster, or is NULL. */
    const char *asked;      /* It is the pod that answered, or NULL. */
    const char *unasked;    /* It says why the view has no engine, or is NULL. */
};

/* The resource need not be the stored one. The caller calls live_free() either way. */
int live_read(struct live *live, struct client *client, const json_t *resource, struct error *err);
/* A laptop cannot reach pod IPs, so this asks from inside a pod. It sets `unasked` if it may not, or cannot. */
void live_ask_engine(struct live *live, struct client *client);
/* After that, reads the disks. For a forecast it also reads where shards may go. What cannot be read stays unknown. */
void live_ask_disks(struct live *live, struct client *client, bool for_forecast);
/* Reads the count that each group's NodeSetScale asks for. */
void live_read_scales(struct live *live, struct client *client);
void live_free(struct live *live);

#endif
