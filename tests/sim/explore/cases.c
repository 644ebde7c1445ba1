/* The table of edits. A case's cost grows steeply with the pods that change at once. */
#include "tests/sim/explore/explore.h"

#define M1 "m=1,master "
#define M3 "m=3,master "

const struct search_case search_cases[] = {
    {"create", {"a=3,master,data"}, .faults = 1, .from_nothing = true},
    {"create-edited", {"a=2,master,data", "a=3,master,data,mark=1"}, .from_nothing = true},
    {"create-mended", {"a=3,master,data,bad-image", "a=3,master,data"}, .from_nothing = true, .may_block = true},
    {"grow", {M1 "d=1,data", M1 "d=3,data"}, "1", .faults = 1},
    {"shrink", {M1 "d=3,data", M1 "d=2,data"}, "21", .faults = 1},
    {"shrink-sole-copies", {M1 "d=2,data", M1 "d=1,data"}, "11", .faults = 1, .users = {{.excludes_retired = true}}},
    {"shrink-reverted", {M1 "d=2,data", M1 "d=1,data", M1 "d=2,data"}, "11", .faults = 1},
    {"shrink-impossible", {M1 "d=2,data", M1 "d=1,data"}, "2", .faults = 1, .may_block = true},
    {"masters-3-to-1", {M3 "d=1,data", M1 "d=1,data"}, "", .faults = 1},
    {"masters-1-to-3", {M1 "d=1,data", M3 "d=1,data"}, "", .faults = 1},
    {"masters-reverted", {M3 "d=1,data", "m=2,master d=1,data", M3 "d=1,data"}, "", .faults = 1},
    {"rename", {"a=1,master,data", "b=1,master,data"}, "1", .faults = 1},
    {"rename-within-surge", {M1 "d=2,data", M1 "e=2,data maxSurge=1 maxUnavailable=0"}, "2", .faults = 1},
    {"roll-combined", {"a=3,master,data", "a=3,master,data,mark=1"}, "2", .faults = 1},
    {"roll-one-master", {M1 "d=2,data", "m=1,master,mark=1 d=2,data,mark=1"}, "2", .faults = 1},
    {"roll-two-at-once", {M1 "d=3,data", M1 "d=3,data,mark=1 maxUnavailable=2"}, "2", .faults = 0},
    {"roll-yellow", {M1 "d=2,data", M1 "d=2,data,mark=1"}, "31", .faults = 1},
    {"roll-stricter-user", {M1 "d=2,data", M1 "d=2,data,mark=1"}, "1", .users = {{0}, {.enable = ENABLE_NONE}}},
    {"roll-reverted", {M1 "d=2,data", M1 "d=2,data,mark=1", M1 "d=2,data"}, "2", .faults = 1},
    {"bad-edit-reverted",
     {"a=3,master,data", "a=3,master,data,bad-setting", "a=3,master,data"},
     "2",
     .faults = 0,
     .may_block = true},
    {"upgrade-six-pods",
     {M3 "h=2,data_hot,data_content w=1,data_warm 8.18.0", M3 "h=2,data_hot,data_content w=1,data_warm 8.19.0"},
     "2",
     .faults = 1},
};
const int search_case_count = COUNT_OF(search_cases);
