/* What the files of `drover status` share. A summary or a report is the JSON that `-o json` prints. */
#ifndef OPERATOR_CLI_STATUS_H
#define OPERATOR_CLI_STATUS_H

#include "operator/cli/live.h"
#include "operator/cli/page.h"

/* status_report.c. A summary comes from the resource alone, and a report adds its groups, pods and shards.
 * `zones` has each Node's zone by its name, as far as that is known. */
json_t *status_summary(const json_t *resource);
/* NULL for a resource without spec.backup. */
json_t *status_backup(const json_t *resource, int64_t now_ms);
json_t *status_report(const json_t *resource, struct live *live, const json_t *zones);

/* status_text.c */
void status_write_list(struct page *page, const json_t *summaries, bool with_namespaces);
void status_write_report(struct page *page, const json_t *report);

#endif
