/* The journal goes with a deleted resource, and the engine's settings stay on the kept claims. So whatever Drover has
 * to undo is also noted in the engine, as user-defined cluster metadata: in the same request and layer as a setting,
 * and before a voting exclusion. A journal that lacks something takes it from there, and undoes it as its own. */
#ifndef BUDGET_FACTS_METADATA_H
#define BUDGET_FACTS_METADATA_H

#include "budget/facts/facts.h"

void metadata_adopt(struct arena *arena, struct facts *facts);

#endif
