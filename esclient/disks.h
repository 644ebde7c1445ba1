/* Asks an engine how full its nodes' disks are, and where its low watermark is. */
#ifndef ESCLIENT_DISKS_H
#define ESCLIENT_DISKS_H

#include "base/error.h"
#include "base/http.h"
#include "crd/engine.h"

struct node_disk {
    struct node node;
    struct disk_use use;
};
typedef LIST(struct node_disk) node_disk_list;

struct http_request es_get_disks(void);
/* A node that did not answer, or whose figures make no sense, is left out. */
int es_read_disks(struct arena *arena, const struct http_reply *reply, node_disk_list *disks, struct error *err);

struct http_request es_get_watermark(void);
int es_read_watermark(const struct http_reply *reply, struct watermark *low, struct error *err);

#endif
