/* The settings that Drover depends on, checked wherever the user has set them. */
#ifndef CRD_SETTINGS_CHECK_H
#define CRD_SETTINGS_CHECK_H

#include "crd/field.h"

/* `config` is the group's, with flat keys. It also sets group->settings. */
void settings_check(struct reader *reader, struct field node_set, const json_t *config, struct group *group);

#endif
