/* Names the snapshots that Drover takes, and says which are its own and which is needed. */
#ifndef BUDGET_FACTS_SNAPSHOTS_H
#define BUDGET_FACTS_SNAPSHOTS_H

#include "budget/facts/facts.h"

/* Returns CLUSTER-DATE-TIME-LABEL-OWNER. The label may be NULL, or any text. */
const char *snapshot_name(struct arena *arena, const struct spec *spec, const struct journal *journal, int64_t now_ms,
                          const char *label);
/* Returns true if this resource took it, of the cluster that it has now. */
bool snapshot_is_ours(const struct spec *spec, const struct journal *journal, const char *name);
const struct snapshot *snapshot_find(const snapshot_list *snapshots, const char *name);
const char *snapshot_describe_failure(struct arena *arena, const struct failed_snapshot *failure);

/* Returns true if a request to start the pending snapshot may still land, so that no pod should stop. */
bool snapshot_may_be_starting(const struct backup_facts *found);
/* Returns true if the pending snapshot was recorded a moment ago, so that no pod has been stopped since. */
bool snapshot_may_start(const struct backup_facts *found, const struct journal *journal);

/* Returns true for an index or data stream that an engine makes by itself, even in a cluster that nobody has used. */
bool index_is_engines_own(const char *name);

/* Returns true if the spec asks for a version on which no engine of an existing cluster has started. */
bool upgrade_is_ahead(const struct facts *facts);
bool upgrade_needs_snapshot(const struct facts *facts, const struct journal *journal);

#endif
