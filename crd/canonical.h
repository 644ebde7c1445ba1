/* One spelling for all pod templates and settings that give the same pods. It is only hashed, and never rendered.
 * Revisions are made from it, so it is a stored format: see docs/formats.md before changing it. */
#ifndef CRD_CANONICAL_H
#define CRD_CANONICAL_H

#include "base/json.h"

/* Rewrites a template of any shape. `image` is the engine's, unless the template names another. */
void canonical_template(json_t *template, const char *image);
/* Rewrites settings that have flat keys. The engine reads every value as text, so quotes mean nothing. */
void canonical_config(json_t *config);

#endif
