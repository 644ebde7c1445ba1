/* Reads an object's metadata from its text, without building a tree. Every event has it, and it is most of each. */
#ifndef OPERATOR_KUBE_METADATA_H
#define OPERATOR_KUBE_METADATA_H

#include "base/scan.h"

#include <stdint.h>

/* This is a label or an annotation. The value is NULL if it is no string. */
struct metadata_entry {
    struct span key;
    const char *value;
};

typedef LIST(struct metadata_entry) metadata_entries;

/* A text that is absent is NULL, and such a number is 0. */
struct object_metadata {
    const char *name, *namespace, *uid;
    const char *created, *deleted; /* These are the two timestamps. */
    uint64_t version;
    int64_t generation, grace_s;
    struct span labels_text, annotations_text, owners_text;
    metadata_entries labels, annotations; /* metadata_read_entries() fills these in. */
};

/* These two return false if the text is malformed. The result borrows from the text and the arena. */
bool metadata_read(struct arena *arena, struct span text, struct object_metadata *out);
bool metadata_read_entries(struct arena *arena, struct object_metadata *metadata);

/* These two return NULL if there is no such entry. */
const char *label(const struct object_metadata *metadata, const char *key);
const char *annotation(const struct object_metadata *metadata, const char *key);

/* Returns the roles that a pod's labels give it. */
unsigned metadata_roles(const struct object_metadata *metadata);
/* Sets `uid` to that of the object's controller, or to NULL. Returns false if the list of owners is malformed. */
bool metadata_read_controller(struct arena *arena, const struct object_metadata *metadata, const char **uid);

#endif
