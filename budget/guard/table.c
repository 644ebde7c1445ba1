#include "budget/guard/table.h"

#include "budget/rules/backups.h"
#include "budget/rules/budget.h"
#include "budget/rules/data.h"
#include "budget/rules/deprecations.h"
#include "budget/rules/identity.h"
#include "budget/rules/move.h"
#include "budget/rules/quorum.h"
#include "budget/rules/shards.h"
#include "budget/rules/unused.h"
#include "budget/rules/versions.h"
#include "budget/rules/zen1.h"

/* clang-format off */

/* A proposal that is not listed here fails an assertion. */
const struct way WAYS[] = {
    /* action        cause            the cause's own condition */
    {STOP_POD,       FOR_EDIT,        cause_is_restart},
    {STOP_POD,       FOR_REPAIR,      cause_is_repair},
    {STOP_POD,       FOR_MASTER_PAIR, cause_is_master_pair},
    {STOP_POD,       FOR_SUSPEND,     cause_is_suspension},
    {STOP_POD,       FOR_HIBERNATE,   cause_is_hibernation},
    {STOP_POD,       FOR_REBOOTSTRAP, cause_is_rebootstrap},
    {REMOVE_POD,     FOR_EDIT,        cause_is_scale_down},
    {REPLACE_POD,    FOR_REPLACE,     cause_is_replacement},
    {DELETE_CLAIM,   FOR_EDIT,        cause_is_recorded_claim},
    {DELETE_CLAIM,   FOR_NEW_CLASS,   cause_is_unwanted_claim},
    {DELETE_OBJECT,  FOR_EDIT,        NULL},
    {EXCLUDE_VOTER,  FOR_EDIT,        NULL},
    {DRAIN_POD,      FOR_EDIT,        NULL},
    {DRAIN_POD,      FOR_BEGUN_DRAIN, cause_is_begun_drain},
    {DRAIN_POD,      FOR_REPLACE,     cause_is_lost_volume},
    {ADD_POD,        FOR_EDIT,        NULL},
    {WRITE_TEMPLATE, FOR_EDIT,        NULL},
    {REMOVE_POD,     FOR_MOVE,        cause_is_move},
};

#define BIT(value) (1U << (value))
#define EVERY_ACTION (~0U)
#define ADD BIT(ADD_POD)
#define DRAIN BIT(DRAIN_POD)
#define STOP BIT(STOP_POD)
#define REMOVE BIT(REMOVE_POD)
#define REPLACE BIT(REPLACE_POD)
#define VOTE BIT(EXCLUDE_VOTER)
#define REPAIR BIT(FOR_REPAIR)
#define REBUILD BIT(FOR_REPLACE)
#define BEGUN BIT(FOR_BEGUN_DRAIN)
#define MOVE BIT(FOR_MOVE)
#define DELETIONS (BIT(DELETE_CLAIM) | BIT(DELETE_OBJECT))
/* With these causes the user has asked for the downtime, or is told of it. */
#define DOWNTIME (BIT(FOR_MASTER_PAIR) | BIT(FOR_SUSPEND) | BIT(FOR_HIBERNATE) | BIT(FOR_REBOOTSTRAP))

/* A suspension is for an emergency, and a rebootstrap has no cluster that could take a snapshot. */
#define NO_WAIT (BIT(FOR_SUSPEND) | BIT(FOR_REBOOTSTRAP))

/* They are checked in this order, and the first that objects is reported. A snapshot ends by itself, and so comes late. */
const struct rule RULES[] = {
    /* rule         check                      actions                                exempt causes         waiver */
    {RULE_IDENTITY, identity_check_uuid,       EVERY_ACTION,                          BIT(FOR_REBOOTSTRAP), 0},
    {RULE_QUORUM,   quorum_check_elected_last, STOP,                                  DOWNTIME | REPAIR,    0},
    {RULE_BUDGET,   budget_check_drains,       DRAIN,                                 REBUILD,              0},
    {RULE_BUDGET,   budget_check_surge,        ADD,                                   0,                    0},
    {RULE_IDENTITY, identity_check_new_master, ADD,                                   0,                    0},
    {RULE_QUORUM,   zen1_check_new_master,     ADD,                                   0,                    0},
    {RULE_DATA,     data_check_old_claims,     ADD,                                   0,                    0},
    {RULE_DATA,     data_check_volume,         STOP,                                  0,                    0},
    {RULE_DATA,     data_check_evidence,       REMOVE | REPLACE | BIT(DELETE_CLAIM),  0,                    0},
    {RULE_BUDGET,   budget_check_unavailable,  STOP | REPLACE,                        DOWNTIME | REPAIR,    WAIVE_MAX_UNAVAILABLE},
    {RULE_BUDGET,   budget_check_last_of_role, STOP | REPLACE,                        DOWNTIME | REPAIR,    WAIVE_LAST_OF_ROLE},
    {RULE_BUDGET,   budget_check_removal,      DRAIN | REMOVE,                        BEGUN | REBUILD | MOVE, 0},
    {RULE_QUORUM,   quorum_check_stop,         STOP,                                  DOWNTIME,             WAIVE_QUORUM},
    {RULE_QUORUM,   quorum_check_leaving,      REMOVE | REPLACE | VOTE,               0,                    0},
    {RULE_SHARDS,   data_check_hidden_role,    STOP,                                  DOWNTIME | REPAIR,    0},
    {RULE_SHARDS,   shards_check_stop,         STOP,                                  DOWNTIME,             WAIVE_SHARDS},
    {RULE_VERSIONS, versions_check_template,   BIT(WRITE_TEMPLATE),                   0,                    0},
    {RULE_VERSIONS, versions_check_stop,       STOP,                                  DOWNTIME | REPAIR,    WAIVE_MASTERS_LAST},
    {RULE_VERSIONS, deprecations_check_template, BIT(WRITE_TEMPLATE),                 0,                    0},
    {RULE_VERSIONS, deprecations_check_stop,   STOP,                                  DOWNTIME | REPAIR,    0},
    {RULE_BACKUPS,  backups_check_stop,        STOP | REMOVE | REPLACE | VOTE,        NO_WAIT,              0},
    {RULE_BACKUPS,  backups_check_upgrade,     BIT(WRITE_TEMPLATE),                   0,                    0},
    {RULE_UNUSED,   unused_check_object,       BIT(DELETE_OBJECT),                    0,                    0},
    {RULE_MOVE,     move_check,                EVERY_ACTION & ~DELETIONS,             MOVE,                 0},
};

/* clang-format on */

const int WAY_COUNT = COUNT_OF(WAYS), RULE_COUNT = COUNT_OF(RULES);

bool rule_applies(const struct rule *rule, const struct way *way)
{
    return (rule->actions & BIT(way->action)) != 0 && (rule->exempt_causes & BIT(way->cause)) == 0;
}
