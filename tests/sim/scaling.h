/* Autoscalers, disks that fill, and hosts that go away. */
#ifndef SIM_SCALING_H
#define SIM_SCALING_H

#include "tests/sim/sim.h"

/* autoscaler.c */
void autoscaler_asks(const char *group, int replicas);
/* Gives each group that scales the count that Drover has accepted, which is the one that the rules are held against. */
void autoscaler_adjust(struct desired_spec *desired);
/* Checks the counts in a status that Drover has just written. */
void autoscaler_follow_status(const struct circumstances *when);
/* Whether each group has the count that it is asked for, or the status gives a true reason why not. */
bool autoscaler_is_served(void);

/* disks.c */
void disks_reset(void);
/* It is 80% full from now on, until its claim grows. */
void disks_fill(int node);
/* What GET /_nodes/stats answers. */
const char *disks_describe(void);
void disks_check_resize(int node, int extra);
/* Whether each disk that fills has grown, or the status gives a true reason why not. */
bool disks_are_served(void);

/* hosts.c */
void hosts_reset(void);
/* Returns the Node of a pod that has just been created. */
const char *hosts_schedule(int node);
/* Sets or withdraws Karpenter's taint on the Node of this pod. New pods of its zone go to a new Node. */
void hosts_taint(int node, bool is_tainted);
void hosts_check_evictions(void);

#endif
