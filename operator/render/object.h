/* What all rendered objects share: names, labels and the owner. */
#ifndef OPERATOR_RENDER_OBJECT_H
#define OPERATOR_RENDER_OBJECT_H

#include "crd/names.h"
#include "operator/render/render.h"

#define ELASTIC_USER "elastic"
#define PROBE_USER "elastic-internal-probe"

enum { PORT_HTTP = 9200, PORT_TRANSPORT = 9300, PORT_REMOTE = 9443, PORT_READINESS = 8080 };

/* `set` is NULL for an object of the whole cluster. The caller releases the result with json_decref(). */
json_t *render_object_new(const struct spec *spec, const char *kind, const char *name, const struct set_name *set);
/* The labels that select the cluster's pods, or those of one set. The caller releases them with json_decref(). */
json_t *render_object_selector(const struct spec *spec, const char *set);
/* Sets the selector's, bucket and group labels on anything with metadata, over any of the same name. */
void render_object_label(json_t *object, const struct spec *spec, const struct set_name *set);
/* The labels and annotations of the user's template, which may be NULL. */
void render_object_take_metadata(json_t *object, const json_t *template);
void render_object_annotate_hash(json_t *object, const char *annotation, uint64_t hash);
/* Sets a key of a Secret's data to the text's base64. */
void render_object_set_encoded(json_t *data, const char *key, const char *text);

/* The resource, as an object's ownerReferences. NULL if it has no UID yet. */
json_t *render_object_owners(const struct spec *spec);
/* "https" or "http" */
const char *render_object_scheme(const struct spec *spec);

#endif
