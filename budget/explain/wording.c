#include "budget/explain/wording.h"

#include "crd/names.h"

const struct wording WORDINGS[MESSAGE_KINDS] = {
    [INVALID_FIELD] = {.phase = PHASE_INVALID, .reason = "Invalid", .text = "{name}: {detail}"},
    [INVALID_FIELDS] = {.phase = PHASE_INVALID, .reason = "Invalid", .text = "{name}: {detail} (and {have} more)"},
    [INVALID_FIXED_FIELD] = {.phase = PHASE_INVALID,
                             .reason = "Invalid",
                             .text = "{name}: cannot change once the cluster exists"},
    [INVALID_NAMESPACE] = {.phase = PHASE_INVALID,
                           .reason = "Invalid",
                           .text = "metadata.namespace: {name} is Drover's own, and uninstalling Drover can delete it "
                                   "with every claim in it. Create the cluster in another namespace"},
    [INVALID_DOWNGRADE] = {.phase = PHASE_INVALID,
                           .reason = "Invalid",
                           .text = "spec.version: a node has already started on {started version}, and engines cannot "
                                   "be downgraded. Set that version or a later one"},
    [INVALID_COUNT] =
        {.phase = PHASE_INVALID,
         .reason = "Invalid",
         .text = "{group path}.count: is required, because group {group} has pods or data. `count: 0` empties it"},
    [INVALID_HIBERNATION] =
        {.phase = PHASE_INVALID,
         .reason = "Invalid",
         .text = "spec.hibernate: would lose the data of {pod}, which is on no persistent volume. Let it drain first"},
    [INVALID_CLAIM_LAYOUT] = {.phase = PHASE_INVALID,
                              .reason = "Invalid",
                              .text =
                                  "spec.nodeSets[{have}]: the kept claims of {name} were made with other claim names "
                                  "or another data path. Put those back until the cluster runs, or delete the claims"},

    [INVALID_RESTORE] =
        {.phase = PHASE_INVALID,
         .reason = "Invalid",
         .text =
             "spec.restore: fills only a new cluster, and cluster {uuid} exists already. Remove it, or restore into a "
             "resource with another name. If this cluster is lost, also add the annotation " ANNOTATION_REBOOTSTRAP
             "={uuid}"},
    [INVALID_SECOND_RESTORE] = {.phase = PHASE_INVALID,
                                .reason = "Invalid",
                                .text = "spec.restore.snapshot: this cluster has been filled from {name}, and a "
                                        "restore happens once. Put that name back, or remove spec.restore"},

    [INVALID_OLD_RESTORE] =
        {.phase = PHASE_INVALID,
         .reason = "Invalid",
         .text = "spec.restore: is what first filled this cluster, but its newest snapshot is {newest snapshot}. To "
                 "restore that, give spec.restore the repository of spec.backup and no snapshot. To restore the old "
                 "data, remove spec.restore and the rebootstrap annotation, and then add both again"},

    [BLOCKER_WRITE_FAILED] = {.phase = PHASE_STALLED, .reason = "WriteFailed", .text = "{detail}"},
    [BLOCKER_NAME_IN_USE] = {.phase = PHASE_STALLED, .reason = "NameInUse", .text = "{detail}"},
    [BLOCKER_TOO_MANY_REPLICAS] = {.phase = PHASE_STALLED, .reason = "TooManyReplicas", .text = "{detail}"},
    [BLOCKER_UNREADABLE_OBJECT] = {.phase = PHASE_STALLED, .reason = "UnreadableObject", .text = "{detail}"},
    [BLOCKER_TWO_SETS] =
        {.phase = PHASE_STALLED,
         .reason = "NameInUse",
         .text = "A StatefulSet and a Deployment are both named {name}. Delete the one that the spec does not ask for"},
    [BLOCKER_PAUSED] = {.phase = PHASE_APPLYING,
                        .reason = "Paused",
                        .text = "An annotation has paused the changes to this cluster. Remove it to go on"},
    [BLOCKER_NO_MASTER] = {.phase = PHASE_APPLYING,
                           .reason = "NoMaster",
                           .text = "Waiting for an elected master to answer: {why no master}"},
    [BLOCKER_POD] = {.phase = PHASE_APPLYING, .reason = "WaitingForPod", .text = "Waiting: {why}"},
    [BLOCKER_POD_FAILING] = {.phase = PHASE_STALLED, .reason = "PodFailing", .text = "{detail}"},
    [BLOCKER_LOGIN_REFUSED] = {.phase = PHASE_APPLYING,
                               .reason = "LoginRefused",
                               .text = "A master is Ready, but Drover cannot log in. It {why no master}"},
    [BLOCKER_EXPANSION_FAILED] =
        {.phase = PHASE_STALLED,
         .reason = "ExpansionFailed",
         .text = "Claim {claim} cannot grow: {detail}. Ask for a smaller size, the old one, or another storage class"},

    [BLOCKER_FOREIGN_UUID] = {.phase = PHASE_STALLED,
                              .reason = "IdentityMismatch",
                              .text = "Identity: the pods have formed cluster {name}, but this resource's data is in "
                                      "cluster {uuid}. Nothing is stopped or deleted until the masters run on their "
                                      "own volumes again, or the annotation " ANNOTATION_REBOOTSTRAP
                                      "={uuid} gives that data up"},
    [BLOCKER_CLUSTER_LOST] = {.phase = PHASE_STALLED,
                              .reason = "ClusterLost",
                              .text = "Identity: no master is elected, and no master's volume is known to hold cluster "
                                      "{uuid}, which is never bootstrapped twice. Restore the masters' volumes, or "
                                      "start an empty cluster with the annotation " ANNOTATION_REBOOTSTRAP "={uuid}"},
    [BLOCKER_MASTERS_NOT_EMPTY] =
        {.phase = PHASE_STALLED,
         .reason = "NoMaster",
         .text = "Identity: a new cluster is started once every master has run for a minute on an empty claim. To keep "
                 "the old cluster, remove the annotation " ANNOTATION_REBOOTSTRAP
                 ". To destroy its data, delete the claims and pods of any that are left from the old one"},

    [BLOCKER_CLAIM_DELETED] = {.phase = PHASE_APPLYING,
                               .reason = "Data",
                               .text =
                                   "Data: {pod} is emptied before it stops, because a claim of its has been deleted"},
    [BLOCKER_EPHEMERAL] = {.phase = PHASE_APPLYING,
                           .reason = "Data",
                           .text = "Data: {pod} is not restarted, because its data would not outlive it"},
    [BLOCKER_NOT_SUSPENDED] = {.phase = PHASE_STALLED,
                               .reason = "Data",
                               .text = "Data: {pod} is not suspended, because its data would not outlive it"},
    [BLOCKER_HIDDEN_ROLE] = {.phase = PHASE_STALLED,
                             .reason = "HiddenRole",
                             .text =
                                 "Data: {pod} stays, because it has {hidden role} although its group has no such role. "
                                 "Take the edit back, and name the node's true roles in the group's config first"},
    [BLOCKER_POD_CHANGED] = {.phase = PHASE_APPLYING,
                             .reason = "Data",
                             .text = "Data: {pod} waits, because it changed while the engine was being read"},
    [BLOCKER_CLAIMS_UNSEEN] = {.phase = PHASE_APPLYING,
                               .reason = "Removing",
                               .text = "Waiting for the claims of {pod} to show, so that they go with it"},
    [BLOCKER_NOT_EXCLUDED] = {.phase = PHASE_MIGRATING,
                              .reason = "Draining",
                              .text = "Excluding {pod} from shard allocation"},
    [BLOCKER_HAS_SHARDS] = {.phase = PHASE_MIGRATING,
                            .reason = "Draining",
                            .text = "Moving shards off {pod}: {have} left, such as {shard}"},
    [BLOCKER_DRAIN_STALLED] = {.phase = PHASE_STALLED,
                               .reason = "DrainStalled",
                               .text = "Data: {pod} cannot leave, because {explained shard} has nowhere to go. Refused "
                                       "by: {refusal}{way to drain}"},
    [BLOCKER_STATE_UNKNOWN] = {.phase = PHASE_MIGRATING,
                               .reason = "Data",
                               .text = "Data: the master has not recovered the cluster's state yet"},
    [BLOCKER_CLOSED_INDEX] =
        {.phase = PHASE_MIGRATING,
         .reason = "Data",
         .text = "Data: index {detail} is closed and may have its only copy on {name}. Open or delete it"},
    [BLOCKER_NO_PRIMARY] = {.phase = PHASE_MIGRATING,
                            .reason = "Data",
                            .text = "Data: {shard} has no primary on an available pod, and the volume of {name} may "
                                    "hold its last copy. {way to primary}"},
    [BLOCKER_OLD_STORAGE] = {.phase = PHASE_APPLYING,
                             .reason = "WaitingForClaim",
                             .text = "Data: {name} is added once its old storage has been deleted"},
    [BLOCKER_OLD_CLAIM] = {.phase = PHASE_APPLYING,
                           .reason = "WaitingForClaim",
                           .text = "Data: {name} is added once its old claim {claim} has been deleted"},
    [BLOCKER_SET_LOST] = {.phase = PHASE_STALLED,
                          .reason = "Data",
                          .text = "Data: the StatefulSet of {name} has been deleted, and claim {claim} may hold data. "
                                  "To keep that, put group {detail} back in the spec. To give it up, delete the claim"},
    [BLOCKER_FOREIGN_CLAIM] = {.phase = PHASE_STALLED,
                               .reason = "ForeignClaim",
                               .text = "Data: claim {claim} holds cluster {detail}, which is not this one. Delete it, "
                                       "or give the group another name, so that {name} can be added"},
    [BLOCKER_ON_FOREIGN_CLAIM] = {.phase = PHASE_STALLED,
                                  .reason = "ForeignClaim",
                                  .text = "Data: {pod} cannot join, because claim {claim} holds cluster {detail}. To "
                                          "discard that data, run `drover replace {pod}`"},

    [BLOCKER_ROUTING_UNKNOWN] = {.phase = PHASE_APPLYING,
                                 .reason = "Shards",
                                 .text = "Shards: the master has not recovered the cluster's state yet"},
    [BLOCKER_LAST_COPY] = {.phase = PHASE_APPLYING,
                           .reason = "Shards",
                           .text =
                               "Shards: {pod} has the last active copy of {shard}, and waits for a replica to start"},
    [BLOCKER_ALLOCATION_DISABLED] =
        {.phase = PHASE_APPLYING,
         .reason = "Shards",
         .text =
             "Shards: {pod} has the last active copy of {shard}, and waits for a replica, which your " SETTING_ENABLE
             " holds back"},
    [BLOCKER_REPLICA_DUE] = {.phase = PHASE_APPLYING,
                             .reason = "Shards",
                             .text = "Shards: {pod} has the last active copy of {shard}, and waits for a replica to "
                                     "start. If none does, run POST _cluster/reroute"},
    [BLOCKER_REPLICA_REFUSED] = {.phase = PHASE_STALLED,
                                 .reason = "Shards",
                                 .text = "Shards: {pod} waits to restart, because {explained shard} has no other copy. "
                                         "Its replica is refused by: {refusal}"},
    [BLOCKER_REPLICA_UNEXPLAINED] =
        {.phase = PHASE_APPLYING,
         .reason = "Shards",
         .text = "Shards: {pod} waits to restart, because {explained shard} has no other copy, and the engine does not "
                 "say why. Ask it with GET _cluster/allocation/explain"},
    [BLOCKER_RECOVERIES] = {.phase = PHASE_APPLYING,
                            .reason = "Recovering",
                            .text = "Waiting for shards to recover before the next pod restarts"},

    [BLOCKER_MASTER_STOPPING] = {.phase = PHASE_APPLYING,
                                 .reason = "Quorum",
                                 .text = "Quorum: one master stops at a time, so {pod} waits: {why}"},
    [BLOCKER_MASTER_GOES_FIRST] = {.phase = PHASE_APPLYING,
                                   .reason = "Quorum",
                                   .text = "Quorum: one master stops at a time, so {pod} waits: another goes first"},
    [BLOCKER_MINORITY] = {.phase = PHASE_APPLYING,
                          .reason = "Quorum",
                          .text = "Quorum: without {pod} too few masters could vote: {why}"},
    [BLOCKER_VOTERS_CHANGING] =
        {.phase = PHASE_APPLYING,
         .reason = "Quorum",
         .text = "Quorum: without {pod} too few masters could vote: the voting configuration has yet to settle"},
    [BLOCKER_MASTER_STARTING] = {.phase = PHASE_APPLYING,
                                 .reason = "Quorum",
                                 .text = "Quorum: a master leaves once it has joined or failed: {why}"},
    [BLOCKER_BACK_AS_MASTER] = {.phase = PHASE_APPLYING,
                                .reason = "Quorum",
                                .text = "Quorum: {pod} comes back as a master, and leaves after that"},
    [BLOCKER_MASTER_LEAVING] = {.phase = PHASE_APPLYING,
                                .reason = "Quorum",
                                .text = "Quorum: one master leaves at a time, and {name} is first"},
    [BLOCKER_NEW_MASTER] = {.phase = PHASE_APPLYING,
                            .reason = "Quorum",
                            .text = "Quorum: {pod} leaves once the new master has joined: {why}"},
    [BLOCKER_UPGRADE_FIRST] = {.phase = PHASE_APPLYING,
                               .reason = "Quorum",
                               .text = "Quorum: {pod} leaves once the other masters have been upgraded"},
    [BLOCKER_MAY_VOTE] = {.phase = PHASE_APPLYING,
                          .reason = "Quorum",
                          .text = "Taking the vote from master {pod}, which is to leave"},
    [BLOCKER_STILL_VOTES] = {.phase = PHASE_APPLYING,
                             .reason = "Quorum",
                             .text = "Quorum: waiting for master {pod} to give up its vote"},
    [BLOCKER_TOO_FEW_MASTERS] = {.phase = PHASE_APPLYING,
                                 .reason = "Quorum",
                                 .text =
                                     "Quorum: the cluster would not outlive the volume of {pod}. Add masters first"},

    [BLOCKER_MAX_UNAVAILABLE] = {.phase = PHASE_APPLYING,
                                 .reason = "Budget",
                                 .text = "Budget: maxUnavailable is {need}, so {pod} waits to restart{: why}"},
    [BLOCKER_WANTED_PODS] = {.phase = PHASE_APPLYING,
                             .reason = "Budget",
                             .text = "Budget: {pod} restarts once more of the wanted pods are available{: why}"},
    [BLOCKER_LAST_OF_ROLE] = {.phase = PHASE_APPLYING,
                              .reason = "Budget",
                              .text = "Budget: {pod} is the last available {name} node{: why}"},
    [BLOCKER_MIN_AVAILABLE] = {.phase = PHASE_APPLYING,
                               .reason = "Budget",
                               .text = "Budget: {need} pods must stay available, so {pod} waits to leave{: why}"},
    [BLOCKER_NEW_POD] = {.phase = PHASE_APPLYING,
                         .reason = "WaitingForPod",
                         .text = "Budget: {pod} leaves once a new pod is available: {why}"},
    [BLOCKER_NEW_POD_STUCK] = {.phase = PHASE_APPLYING,
                               .reason = "WaitingForPod",
                               .text = "Budget: {pod} leaves once a new pod is available: {why}. Correct the edit or "
                                       "take it back. If an old pod has to make room first, set maxSurge to 0"},
    [BLOCKER_NEW_MASTER_STUCK] =
        {.phase = PHASE_APPLYING,
         .reason = "WaitingForPod",
         .text = "Budget: {pod} leaves once a new pod is available: {why}. Correct the edit or take it back. If an old "
                 "pod has to make room first, take it back and then apply it with maxSurge set to 0"},
    [BLOCKER_SURGE_UNUSED] = {.phase = PHASE_APPLYING,
                              .reason = "Budget",
                              .text = "Budget: {pod} leaves once {name} has its new pods{: why}"},
    [BLOCKER_BOTH_LIMITS_ZERO] = {.phase = PHASE_STALLED,
                                  .reason = "Budget",
                                  .text = "Budget: maxSurge and maxUnavailable are both 0, so no pod can take the "
                                          "place of {pod}. Raise one of them"},
    [BLOCKER_CANNOT_REPLACE] =
        {.phase = PHASE_APPLYING,
         .reason = "Budget",
         .text = "Budget: maxUnavailable is 0 and so is maxSurge, so {pod} cannot be replaced. Raise one of them"},
    [BLOCKER_EXTRA_POD] = {.phase = PHASE_APPLYING,
                           .reason = "WaitingForPod",
                           .text = "Budget: {pod} is rebuilt once an extra pod is available{: why}"},
    [BLOCKER_VOLUME_UNKNOWN] = {.phase = PHASE_APPLYING,
                                .reason = "WaitingForPod",
                                .text = "Waiting: the host of {pod} is going away, and its PersistentVolume has yet to "
                                        "be read from the API server"},

    [BLOCKER_OLD_POD_LEAVING] = {.phase = PHASE_APPLYING,
                                 .reason = "VersionOrder",
                                 .text = "Versions: group {group} is upgraded after {pod} has left"},
    [BLOCKER_OLD_POD] = {.phase = PHASE_APPLYING,
                         .reason = "VersionOrder",
                         .text = "Versions: group {group} is upgraded after {pod} runs {version}"},
    [BLOCKER_SET_MISSING] = {.phase = PHASE_APPLYING,
                             .reason = "VersionOrder",
                             .text = "Versions: group {group} is upgraded after {name} has got the new version"},
    [BLOCKER_DEPRECATIONS] = {.phase = PHASE_STALLED,
                              .reason = "Deprecations",
                              .text =
                                  "Versions: the upgrade to {version} has not begun, because GET "
                                  "_migration/deprecations lists {have} critical "
                                  "issue{s}, such as {detail}. Resolve them, taking the version back first if that "
                                  "needs an edit. Or else add the annotation " ANNOTATION_IGNORE_DEPRECATIONS "=true"},
    [BLOCKER_DEPRECATIONS_UNKNOWN] =
        {.phase = PHASE_APPLYING,
         .reason = "Deprecations",
         .text = "Versions: the upgrade to {version} begins once GET _migration/deprecations answers: {detail}. To do "
                 "without it, add the annotation " ANNOTATION_IGNORE_DEPRECATIONS "=true"},

    [BLOCKER_SNAPSHOT] =
        {.phase = PHASE_APPLYING,
         .reason = "Backups",
         .text =
             "Backups: {pod} stops once snapshot {name} has ended, or spec.updateStrategy.maxSnapshotWait has passed"},
    [BLOCKER_UPGRADE_SNAPSHOT] = {.phase = PHASE_APPLYING,
                                  .reason = "Backups",
                                  .text = "Backups: the upgrade to {version} begins once {name} has been taken"},
    [BLOCKER_UPGRADE_SNAPSHOT_FAILED] =
        {.phase = PHASE_STALLED,
         .reason = "Backups",
         .text = "Backups: the upgrade to {version} waits for a snapshot. {detail}. Drover keeps trying, and `drover "
                 "backup` tries at once. Or else take the version back, or set spec.backup.beforeUpgrade to false"},
    [BLOCKER_RESTORE] = {.phase = PHASE_STALLED,
                         .reason = "RestoreFailed",
                         .text = "Cannot restore: {detail}. Drover keeps trying. To go on with what the cluster has "
                                 "now, remove spec.restore"},
    [BLOCKER_RESTORE_NAME_TAKEN] =
        {.phase = PHASE_STALLED,
         .reason = "RestoreFailed",
         .text = "Cannot restore {name}, because the cluster already has an index or data stream of that name ({have} "
                 "in all), and a restore overwrites nothing. Stop the client that made it and delete it, and Drover "
                 "restores it. To keep it instead, remove spec.restore"},
    [BLOCKER_RESTORE_SHARD] = {.phase = PHASE_STALLED,
                               .reason = "RestoreFailed",
                               .text =
                                   "Cannot restore {name} ({have} in all), because a primary shard could not be placed "
                                   "or read. GET _cluster/allocation/explain says why. Add the nodes that it needs, or "
                                   "list its allocation filter in spec.restore.ignoreIndexSettings. Then delete it (a "
                                   "data stream as a whole), "
                                   "and Drover restores it again. To do without it, remove spec.restore"},

    [STATUS_RECONCILING] = {.phase = PHASE_APPLYING,
                            .reason = "Reconciling",
                            .text = "Bringing the cluster's objects up to date"},
    [STATUS_UNFINISHED] = {.phase = PHASE_APPLYING, .text = "{detail}"},
    [STATUS_BOOTSTRAPPING] = {.phase = PHASE_APPLYING,
                              .reason = "Bootstrapping",
                              .text = "Waiting for the first masters to form the cluster: {why no master}"},
    [STATUS_BOOTSTRAPPING_EDITED] =
        {.phase = PHASE_APPLYING,
         .reason = "Bootstrapping",
         .text =
             "Waiting for the first masters to form the cluster: {why no master}. The edit that removes some of them "
             "follows once it has formed. If it never can, delete the resource and its claims, and apply it again"},
    [STATUS_REBOOTSTRAPPING] = {.phase = PHASE_APPLYING,
                                .reason = "Bootstrapping",
                                .text = "Giving up cluster {name}, and starting an empty one"},
    [STATUS_GROWING] = {.phase = PHASE_APPLYING, .reason = "Growing", .text = "Growing {name} to {need} pods"},
    [STATUS_RECREATING_SET] = {.phase = PHASE_APPLYING,
                               .reason = "Growing",
                               .text = "Bringing {name} back on its kept volumes"},
    [STATUS_NEW_TEMPLATE] = {.phase = PHASE_APPLYING,
                             .reason = "Restarting",
                             .text = "Updating the template of {name}"},
    [STATUS_FIXING_TEMPLATE] = {.phase = PHASE_APPLYING,
                                .reason = "Restarting",
                                .text = "Updating the template of {name}, which cannot drain without {pod}"},
    [STATUS_TEMPLATE_UNOBSERVED] = {.phase = PHASE_APPLYING,
                                    .reason = "Restarting",
                                    .text = "Waiting for Kubernetes to take up the new template of {name}"},
    [STATUS_PREPARING_WAVE] = {.phase = PHASE_APPLYING, .reason = "Restarting", .text = "Restarting {name}"},
    [STATUS_REJOINING] = {.phase = PHASE_APPLYING,
                          .reason = "Restarting",
                          .text = "Waiting for a restarted pod: {why}"},
    [STATUS_REBALANCING] = {.phase = PHASE_APPLYING,
                            .reason = "Reconciling",
                            .text = "Setting " SETTING_REBALANCE ", which is off while pods wait to be emptied"},
    [STATUS_RESTORING_ALLOCATION] = {.phase = PHASE_APPLYING,
                                     .reason = "Recovering",
                                     .text = "Restoring shard allocation after a restart"},
    [STATUS_RECOVERING] = {.phase = PHASE_APPLYING, .reason = "Recovering", .text = "Waiting for shards to recover"},
    [STATUS_DRAINING] = {.phase = PHASE_MIGRATING, .reason = "Draining", .text = "Moving shards off {pod}"},
    [STATUS_REMOVING] = {.phase = PHASE_APPLYING, .reason = "Removing", .text = "Removing {pod}"},
    [STATUS_POD_STOPPING] = {.phase = PHASE_APPLYING, .reason = "Removing", .text = "Waiting for {name} to stop"},
    [STATUS_DELETING_CLAIM] = {.phase = PHASE_APPLYING, .reason = "Removing", .text = "Deleting claim {claim}"},
    [STATUS_CLAIM_TERMINATING] = {.phase = PHASE_APPLYING,
                                  .reason = "Removing",
                                  .text = "Waiting for claim {claim} to be deleted"},
    [STATUS_REPLACED_POD_STOPPING] = {.phase = PHASE_APPLYING,
                                      .reason = "Replacing",
                                      .text = "Waiting for the old pod and claims of {pod} to go"},
    [STATUS_CLEARING_EXCLUDES] = {.phase = PHASE_APPLYING,
                                  .reason = "CleaningUp",
                                  .text = "Removing Drover's entries from " SETTING_EXCLUDE},
    [STATUS_CLEARING_VOTERS] = {.phase = PHASE_APPLYING,
                                .reason = "CleaningUp",
                                .text = "Clearing the voting exclusion of {name}"},
    [STATUS_DELETING_SET] = {.phase = PHASE_APPLYING,
                             .reason = "CleaningUp",
                             .text = "Deleting {name}, which is empty"},
    [STATUS_SETTING_MINIMUM] = {.phase = PHASE_APPLYING,
                                .reason = "Quorum",
                                .text = "Setting " SETTING_MINIMUM_MASTERS " to {need}"},
    [STATUS_CLEARING_MINIMUM] = {.phase = PHASE_APPLYING,
                                 .reason = "Quorum",
                                 .text = "Setting " SETTING_MINIMUM_MASTERS " to nothing"},
    [STATUS_SCALING] = {.phase = PHASE_APPLYING,
                        .reason = "Scaling",
                        .text = "Scaling group {group} from {have} to {need} pods"},
    [STATUS_DISK_GROWING] = {.phase = PHASE_APPLYING,
                             .reason = "Expanding",
                             .text = "The disk of {pod} is filling, so claim {claim} grows to {need bytes}"},
    [LIMIT_UNAVAILABLE] = {.reason = "ScaleUnavailable",
                           .text = "Group {group} cannot follow its NodeSetScale: {detail}"},
    [LIMIT_HEALTH] = {.reason = "Unhealthy",
                      .text = "Group {group} does not shrink to {need} until the cluster has a master and every "
                              "primary shard is active"},
    [LIMIT_REPLICAS] = {.reason = "TooFewNodes",
                        .text = "Group {group} does not shrink to {need}, because index {detail} would have more "
                                "copies than nodes to hold them. Lower its replicas, or raise scale.min"},
    [LIMIT_DISK] = {.reason = "TooLittleDisk",
                    .text = "Group {group} does not shrink to {need}, because its shards would take the other nodes "
                            "past the low watermark. Delete data, grow the claims, or raise scale.min"},
    [LIMIT_DISK_UNKNOWN] =
        {.reason = "DiskUnknown",
         .text = "Group {group} does not shrink to {need} until the engine says how full the disk of {pod} is"},
    [LIMIT_STORAGE_MAX] = {.reason = "AtMaximum",
                           .text = "The disk of {pod} is filling, and claim {claim} has reached {group "
                                   "path}.scale.storage.max. Raise that, add pods or delete data"},
    [LIMIT_FIXED_CLASS] =
        {.reason = "CannotGrow",
         .text = "The disk of {pod} is filling, and the storage class of claim {claim} does not allow it to grow. "
                 "Raise its size in the manifest, which moves the data to new claims, or add pods or delete data"},
    [LIMIT_GROWTH_FAILED] = {.reason = "GrowthFailed",
                             .text = "The disk of {pod} is filling, and claim {claim} cannot grow: {detail}"},
    [LIMIT_STILL_GROWING] = {.reason = "StillGrowing",
                             .text = "The disk of {pod} is past the low watermark, and has yet to reach the size that "
                                     "claim {claim} asks for. If that lasts, see the claim's Events"},
    [LIMIT_SHARED_DISK] = {.reason = "SharedDisk",
                           .text = "The disk of {pod} is filling, and is far larger than claim {claim}, so growing "
                                   "that would not help. Free space on that disk"},
    [STATUS_EXPANDING] = {.phase = PHASE_APPLYING, .reason = "Expanding", .text = "Growing claim {claim}"},
    [STATUS_CLAIM_GROWING] = {.phase = PHASE_APPLYING,
                              .reason = "Expanding",
                              .text = "Waiting for claim {claim} to grow. If its Events show that it cannot, ask for "
                                      "the old size or another storage class"},
    [STATUS_SAVING_SET] = {.phase = PHASE_APPLYING,
                           .reason = "Expanding",
                           .text = "Recreating {name} with larger claim templates. Its pods stay"},
    [STATUS_RESTORING_SET] = {.phase = PHASE_APPLYING,
                              .reason = "Expanding",
                              .text = "Recreating {name} with new claim templates. Its pods stay"},
    [STATUS_TAKING_SET_OVER] = {.phase = PHASE_APPLYING,
                                .reason = "TakingOver",
                                .text = "Recreating {name} with Drover's template. Its pods stay"},
    [STATUS_CLEARING_ECK] = {.phase = PHASE_APPLYING,
                             .reason = "TakingOver",
                             .text = "Clearing what ECK left in the engine"},
    [STATUS_HIBERNATING_POD] = {.phase = PHASE_APPLYING, .reason = "Hibernating", .text = "Waiting for {pod} to stop"},
    [STATUS_HIBERNATING] = {.phase = PHASE_APPLYING,
                            .reason = "Hibernating",
                            .text = "Waiting for Kubernetes to stop the pods"},
    [STATUS_WAKING_SET] = {.phase = PHASE_APPLYING, .reason = "Waking", .text = "Starting the pods of {name}"},
    [STATUS_WAKING_POD] = {.phase = PHASE_APPLYING, .reason = "Waking", .text = "Waking: {why}"},
    [STATUS_RESTORE_WAITS] = {.phase = PHASE_APPLYING,
                              .reason = "Restoring",
                              .text = "The restore begins once every data node is there{: why}"},
    [STATUS_RESTORE_PREPARING] = {.phase = PHASE_APPLYING,
                                  .reason = "Restoring",
                                  .text = "Restoring a snapshot: {detail}"},
    [STATUS_RESTORING] = {.phase = PHASE_APPLYING,
                          .reason = "Restoring",
                          .text = "Restoring snapshot {name}: {have} of {need} primaries have started, and {have "
                                  "bytes} of the {need bytes} begun so far are copied"},
    [STATUS_HIBERNATED] = {.phase = PHASE_HIBERNATED,
                           .reason = "Hibernated",
                           .text = "Every pod is stopped, and the volumes are kept"},
    [STATUS_READY] = {.phase = PHASE_READY, .reason = "Ready", .text = "Every pod runs the current spec"},

    [STOPPING_WAVE] = {.phase = PHASE_APPLYING,
                       .reason = "Restarting",
                       .text = "Restarting {name}",
                       .stops_pods = true},
    [STOPPING_OUTDATED] = {.phase = PHASE_APPLYING,
                           .reason = "Restarting",
                           .text = "Replacing {pod}, which is down and runs an old template",
                           .stops_pods = true},
    [STOPPING_OLD_CERTIFICATES] = {.phase = PHASE_APPLYING,
                                   .reason = "Restarting",
                                   .text = "Replacing {pod}, which is down and has old certificates",
                                   .stops_pods = true},
    [STOPPING_TO_REPLACE] = {.phase = PHASE_APPLYING,
                             .reason = "Replacing",
                             .text = "Rebuilding {pod} on empty volumes",
                             .stops_pods = true},
    [STOPPING_TO_SUSPEND] = {.phase = PHASE_APPLYING,
                             .reason = "Suspending",
                             .text = "Stopping {pod}, which is to be suspended",
                             .stops_pods = true},
    [STOPPING_TO_HIBERNATE] = {.phase = PHASE_APPLYING,
                               .reason = "Hibernating",
                               .text = "Stopping the pods of {name}",
                               .stops_pods = true},
    [STOPPING_TO_BOOTSTRAP] = {.phase = PHASE_APPLYING,
                               .reason = "Bootstrapping",
                               .text = "Restarting master {pod}, so that it starts a new cluster",
                               .stops_pods = true},

    [WARNING_DOWNTIME] = {.reason = "Downtime",
                          .text =
                              "The cluster has no master while {pod} restarts. With three masters it would keep one"},
    [WARNING_QUORUM_WAIVED] = {.reason = "Downtime", .text = "The cluster has no master while {pod} restarts"},
    [WARNING_MASTER_PAIR] =
        {.reason = "Downtime",
         .text = "The cluster has no master while both are upgraded. With three masters it would keep one"},
    [WARNING_SHARDS_OFFLINE] =
        {.reason = "ShardsOffline",
         .text = "Shards with no other active copy, such as {shard}, are offline while {pod} restarts"},

    [WARNING_SNAPSHOT_INTERRUPTED] = {.reason = "SnapshotInterrupted",
                                      .text = "Snapshot {name} may fail, because {pod} has waited for "
                                              "spec.updateStrategy.maxSnapshotWait and stops now"},

    [EVENT_DRAINING] = {.reason = "Draining", .text = "Moving shards off pod {pod}, which is to leave"},
    [EVENT_VOTE_TAKEN] = {.reason = "Quorum", .text = "Took the vote from master {pod}"},
    [EVENT_REMOVING] = {.reason = "Removing", .text = "Removing pod {pod}, which holds no shard and no vote"},
    [EVENT_CLAIM_DELETED] = {.reason = "ClaimDeleted", .text = "Deleted claim {claim}, whose pod has left"},
    [EVENT_CLAIM_UNUSED] = {.reason = "ClaimUnused",
                            .text = "Claim {claim} may hold data. To use it, put group {name} back in the spec"},
    [EVENT_CLAIMS_REUSED] = {.reason = "ClaimsReused",
                             .text =
                                 "Cluster {uuid} comes back with the data on {have} kept claim{s}. For an empty "
                                 "cluster, delete this resource and then what `drover status` lists as left behind"},
    [EVENT_REBOOTSTRAPPING] = {.reason = "Rebootstrapping",
                               .text = "Giving up cluster {name}, and starting an empty one"},
    [EVENT_TAKEOVER_BEGUN] = {.reason = "TakingOver", .text = "Taking cluster {uuid} over from ECK"},
    [EVENT_TAKEOVER_ROLLING] = {.reason = "TakingOver",
                                .text = "The cluster answers to Drover, and its pods restart next"},
    [EVENT_ARCHIVED_SETTING] = {.reason = "ArchivedSetting",
                                .text = "Removing the cluster setting {name}, whose value is \"{detail}\". This "
                                        "version does not know it, and takes no other setting while it is there"},
    [EVENT_RELEASE_ORDER] =
        {.reason = "ReleaseOrder",
         .text = "Elastic supports the upgrade from {started version} to {version} only if {version} was released "
                 "later, which Drover cannot check. Compare the dates in the release notes"},

    [HINT_POD_UNAVAILABLE] = {.text = "{why}"},
    [HINT_STUCK_TERMINATING] = {.text =
                                    "{name} is stuck terminating on Node {detail}. If that host is powered off, delete "
                                    "the Node or taint it node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"},
    [HINT_REPLACE] = {.text = "If its volume is lost, `drover replace {pod}` rebuilds it"},
    [HINT_REPLACE_NEEDS_MASTER] = {.text = "{pod} is rebuilt only once a master is elected. If its volume is lost and "
                                           "none can be, delete its claim and the pod"},
    [HINT_DELETED_CLAIM] = {.text = "The claim of {pod} has been deleted, and goes with that pod. To keep its data, "
                                    "give its PersistentVolume the reclaim policy Retain before you delete the pod"},
    [HINT_EPHEMERAL] = {.text = "{pod} is not restarted on its new template, because its data would not outlive it. To "
                                "give that data up, delete the pod"},
    [HINT_NOT_HIBERNATED] = {.text = "The cluster hibernates once {pod}, whose claim was deleted, has been emptied"},
    [HINT_MAYBE_LOST] = {.text =
                             "If most voting masters have lost their volumes, none can be elected. Restore those, or "
                             "start an empty cluster with the annotation " ANNOTATION_REBOOTSTRAP "={uuid}"},
    [HINT_LOST_VOTE] = {.text = "{pod} may have lost its volume. If the other masters had no vote yet, none can be "
                                "elected. Restore that volume, or see the manual on a lost cluster"},
    [HINT_OLD_MINIMUM] = {.text = "Enough masters run, but they may have started with a higher minimum_master_nodes. "
                                  "Restart their pods so that they read it again"},
    [HINT_OLD_MINIMUM_KEPT] = {.text =
                                   "{pod} may have started with a higher minimum_master_nodes, and its data would not "
                                   "outlive a new pod. Add a master until one is elected"},
    [HINT_OLD_INITIAL_MASTERS] = {.text = "{pod} may have started with an older list of initial masters. Restart the "
                                          "masters' pods so that they read it again"},
    [HINT_REPLACE_ABANDONED] =
        {.text = "{pod} may hold the cluster that was given up. To discard that data, run `drover replace {pod}`"},
    [HINT_DELETE_ABANDONED] = {.text = "{name} may hold the cluster that was given up. To discard that data, delete "
                                       "that pod and any claim of its"},
    [HINT_FIX_TEMPLATE] = {.text = "To fix it, {way back}, with a working template"},
    [HINT_UPGRADE_ORDER] =
        {.text = "Its group is fixed only in its turn in the upgrade, which may need a higher maxUnavailable, or "
                 "failing that the annotation eck.k8s.elastic.co/disable-upgrade-predicates"},
    [HINT_ROLE_BEHIND_UPGRADE] =
        {.text = "Group {group} is upgraded only after {pod} has left, so {way back} until the upgrade has ended"},
    [HINT_TOO_OLD] = {.text = "{pod} may be too old to join. To upgrade it, {way back}"},
    [HINT_NEVER_JOINED] =
        {.text = "However, no node was seen to join on {started version}. If its log says to go back to the old "
                 "version, add the annotation eck.k8s.elastic.co/disable-downgrade-validation=true"},
    [HINT_REPLACEMENT_WAITS] = {.text =
                                    "{pod} takes no shards until it is replaced, and maxUnavailable is 0. Raise it"},
    [HINT_VACATING] = {.text = "The host of {pod} has the taint {name}, so the pod is emptied and rebuilt on another"},
    [HINT_STORAGE_CLASS] =
        {.text = "If no master can be elected without {pod}, and StorageClass {name} does not exist, create it"},
    [HINT_MISSING_CLASS] =
        {.text =
             "See that StorageClass {name} exists. If it does, the Events of claim {claim} say why it has no volume"},
    [HINT_NO_DEFAULT_CLASS] = {.text = "Kubernetes may have no default StorageClass for claim {claim}. Make one the "
                                       "default, or set storageClassName"},
    [HINT_CORDONED] =
        {.text =
             "A Node is cordoned. If {pod} needs that Node, for its volume or for room, run `kubectl uncordon` on it"},
    [HINT_REVERT] = {.text = "No pod has become Ready with this template, so correct the edit or revert it"},
    [HINT_MAYBE_REVERT] = {.text = "If an edit has caused that, correct it or revert it"},
    [HINT_POD_REFUSED] =
        {.text = "The Events of its StatefulSet or Deployment say why, such as a quota or an admission policy"},
    [HINT_RAISE_SURGE] = {.text = "No new pod can be added meanwhile, unless maxSurge is raised"},
    [HINT_SAVED_SET] = {.text = "To have it made from the spec instead, delete Secret {name}"},
    [HINT_ONLY_STATE] =
        {.text = "PodDisruptionBudget {name} allows no eviction, because {pod} has ephemeral data and may hold the "
                 "only copy of the cluster's state. Give it a persistent volume, or run three masters"},
    [HINT_ONLY_COPY] =
        {.text = "PodDisruptionBudget {name} allows no eviction, because {pod} has ephemeral data and may hold the "
                 "only copy of a shard. Give every index a replica, or the pod a persistent volume"},
    [HINT_NO_SPARE_MASTER] = {.text = "PodDisruptionBudget {name} allows no eviction, because the cluster cannot spare "
                                      "a master. Run three, at least two of them not voting-only"},
    [HINT_SNAPSHOT_SLOWS_DRAIN] =
        {.text = "Snapshot {name} slows this down, because a primary cannot move while it is being copied"},
    [HINT_UPGRADE_SNAPSHOT] =
        {.text = "The upgrade to {version} waits for a snapshot, unless spec.backup.beforeUpgrade is set to false"},
    [HINT_RESTORE_CLUSTER] = {.text = "The newest snapshot is {newest snapshot}. To fill the new cluster from it, add "
                                      "spec.restore in the same edit as the annotation"},
    [HINT_RESTORE_INDEX] = {.text = "The newest snapshot to restore a lost index from is {newest snapshot}"},
    [HINT_TOO_FEW_VOTERS] = {.text = "PodDisruptionBudget {name} allows no eviction, because too few masters would "
                                     "have a vote. See GET _cluster/state/metadata for the voters"},

    /* These are for a move. */
    [INVALID_JOIN_TOO_LATE] = {.phase = PHASE_INVALID,
                               .reason = "Invalid",
                               .text = "spec.join: is for a new resource, and this one has a cluster of its own. "
                                       "Remove spec.join, or put it into a resource with another name"},
    [INVALID_JOIN_CHANGED] =
        {.phase = PHASE_INVALID,
         .reason = "Invalid",
         .text = "spec.join: cannot be removed or aimed elsewhere until the move from {other} has ended. Put it back"},
    [INVALID_JOIN_DIFFERS] =
        {.phase = PHASE_INVALID,
         .reason = "Invalid",
         .text = "{name}: must be the same as in the cluster that this resource joins, where it is {detail}"},
    [INVALID_JOIN_LACKS] = {.phase = PHASE_INVALID,
                            .reason = "Invalid",
                            .text =
                                "{name}: is set in {other} and missing here. Copy it, with any Secret that it names"},
    [INVALID_JOIN_PLUGIN] =
        {.phase = PHASE_INVALID,
         .reason = "Invalid",
         .text = "{group path}.podTemplate: the cluster that this resource joins has the plugin {name}, and these pods "
                 "would lack it. Install it in an init container, or set spec.image to an image that has it"},
    [INVALID_DURING_MOVE] = {.phase = PHASE_INVALID,
                             .reason = "Invalid",
                             .text = "{name}: cannot change until the move has ended. Put it back"},
    [INVALID_NOTHING_TO_MOVE] = {.phase = PHASE_INVALID,
                                 .reason = "Invalid",
                                 .text = "metadata.annotations: " ANNOTATION_MOVE_TO
                                         " is set, but this resource has no cluster. If its cluster has moved, delete "
                                         "the resource. To create a new cluster, remove the annotation"},

    [BLOCKER_NO_CONSENT] =
        {.phase = PHASE_APPLYING,
         .reason = "WaitingForConsent",
         .text = "Waiting until Elasticsearch {other} has a cluster and the annotation " ANNOTATION_MOVE_TO "={self}"},
    [BLOCKER_OTHER_UNREADABLE] = {.phase = PHASE_STALLED,
                                  .reason = "Move",
                                  .text = "Drover may not read Elasticsearch {other}. Give it access to that "
                                          "namespace, or move with spec.join.seeds"},
    [BLOCKER_SEEDS_SILENT] = {.phase = PHASE_APPLYING,
                              .reason = "WaitingForSeeds",
                              .text = "Waiting for the cluster of spec.join.seeds to answer: {detail}"},
    [BLOCKER_HANDOVER] = {.phase = PHASE_APPLYING,
                          .reason = "Moving",
                          .text =
                              "Waiting for Elasticsearch {other} to finish its own changes and hand the cluster over"},
    [BLOCKER_CONSENT_LOST] =
        {.phase = PHASE_STALLED,
         .reason = "Move",
         .text = "Elasticsearch {other} has lost its record of this move. Give it the annotation " ANNOTATION_MOVE_TO
                 "={self} again. You can remove that afterwards to take the move back"},
    [BLOCKER_OTHER_DELETED] = {.phase = PHASE_STALLED,
                               .reason = "Move",
                               .text = "Elasticsearch {other} was deleted in the middle of the move, and its claims "
                                       "may hold shards and votes. Apply its manifest again{way without it}"},
    [BLOCKER_RECALL] = {.phase = PHASE_APPLYING,
                        .reason = "MovingBack",
                        .text = "Waiting for Elasticsearch {other} to hand the cluster back"},
    [BLOCKER_RECALL_EXTERNAL] =
        {.phase = PHASE_STALLED,
         .reason = "MovingBack",
         .text = "The other side is still taking the cluster over. To move it back, give that "
                 "resource the annotation " ANNOTATION_MOVE_TO "=" MOVE_EXTERNAL
                 ". If it has been deleted or has no pod left, set the cluster setting " METADATA_MOVE " to null"},
    [BLOCKER_FORWARDING] = {.phase = PHASE_APPLYING,
                            .reason = "Moving",
                            .text = "Adding the new pods to the Services of {other}"},
    [BLOCKER_FORWARDING_FAILED] = {.phase = PHASE_STALLED,
                                   .reason = "Move",
                                   .text = "Cannot add the new pods to the Services of {other}: {detail}. Drover needs "
                                           "the rights on EndpointSlices that this release's manifest gives it"},
    [BLOCKER_PLUGIN_MISSING] =
        {.phase = PHASE_STALLED,
         .reason = "Move",
         .text =
             "{pod} lacks the plugin {name}, which the other side's nodes have. Add it to the pod's image or template"},
    [BLOCKER_MOVE_RED] = {.phase = PHASE_MIGRATING,
                          .reason = "Data",
                          .text = "Data: a primary is missing, and a volume of {other} may hold its last copy. Bring "
                                  "those pods back, or delete the index"},
    [BLOCKER_LATE_WRITE] =
        {.phase = PHASE_APPLYING,
         .reason = "Moving",
         .text = "{pod} is empty, and waits a moment in case an earlier request to the engine still lands"},
    [BLOCKER_NEEDS_OWN_NODE] = {.phase = PHASE_APPLYING,
                                .reason = "Moving",
                                .text = "Waiting for a pod to join. Without TLS, Drover changes the cluster only "
                                        "through a pod of its own, so maxSurge must leave room for one"},

    [STATUS_MOVE_BEGINS] = {.phase = PHASE_APPLYING,
                            .reason = "Moving",
                            .text = "The cluster begins to move {name} {other}"},
    [STATUS_MOVE_TURNS] = {.phase = PHASE_APPLYING, .reason = "MovingBack", .text = "The move is being taken back"},
    [STATUS_MOVE_SETTINGS] = {.phase = PHASE_APPLYING,
                              .reason = "Moving",
                              .text = "Updating the move's exclusions in the cluster settings"},
    [STATUS_GIVING] = {.phase = PHASE_APPLYING,
                       .reason = "Moving",
                       .text = "The cluster is moving to {other}, which empties the pods and takes the backups. Edits "
                               "wait meanwhile, and {have} pod{s} remain{verb s}"},
    [STATUS_RELEASED] = {.phase = PHASE_APPLYING,
                         .reason = "NodeEmptied",
                         .text = "{pod} holds no shard and no vote, and may be shut down"},
    [STATUS_SOME_RELEASED] = {.phase = PHASE_APPLYING,
                              .reason = "NodeEmptied",
                              .text = "The move goes on once these outside nodes have been shut down: {name}"},
    [STATUS_ALL_RELEASED] = {.phase = PHASE_APPLYING,
                             .reason = "ReadyToShutDown",
                             .text =
                                 "All outside nodes may be shut down, and the move ends once they have gone: {name}"},
    [STATUS_AWAITING_REMOVAL] = {.phase = PHASE_APPLYING,
                                 .reason = "Moving",
                                 .text = "Waiting for {other} to remove its emptied pods"},
    [STATUS_MOVE_ENDING] =
        {.phase = PHASE_APPLYING,
         .reason = "Moving",
         .text = "Every outside node has gone. Their exclusions stay for a moment, in case one is only restarting"},
    [STATUS_MOVED] = {.phase = PHASE_MOVED,
                      .reason = "Moved",
                      .text = "The cluster has moved to {other}. Delete this resource once no client uses its Service"},

    [EVENT_ARRIVED] = {.reason = "Moved", .text = "The move has ended, and every node is a pod of this resource"},
    [HINT_AWAITS_TARGET] = {.text = "The move to {name} begins once that resource asks for it with spec.join, and no "
                                    "other change is under way"},
    [HINT_SOURCE_DELETED] = {.text = "Elasticsearch {other} was deleted in the middle of the move. If a shard or the "
                                     "master is missing, apply its manifest again, because its claims were kept"},
    [HINT_MAY_SHUT_DOWN] = {.text = "These outside nodes may be shut down now: {name}"},
};
