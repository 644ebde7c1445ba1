# The simulator, the exhaustive search and the mutants. docs/safety.md says what each shows.
SEEDS ?= 1000
FIRST_SEED ?= 1
# This makes the simulator faster, and is no part of the product.
SIM_LIBS := -lyajl
# Calls within a static jansson or yajl are cheaper. The simulator replaces a few of jansson's functions with its own.
static_or = $(firstword $(wildcard $(shell $(CC) -print-file-name=$(1))) $(2))
SIM_STATIC = -Wl,--allow-multiple-definition $(call static_or,libjansson.a,-ljansson) $(call static_or,libyajl_s.a,-lyajl)
# The simulator brings its own operator/io/, and has no use for credentials or commands.
SIM_PRODUCT := $(filter-out operator/io/% operator/cli/% operator/kube/credentials% operator/kube/kubeconfig.c,$(SOURCES))
SIM_SOURCES := $(SIM_PRODUCT) $(wildcard tests/sim/*.c tests/sim/model/*.c)
EXPLORE_SOURCES := $(filter base/% crd/% budget/%,$(SOURCES))
EXPLORE_OWN := $(wildcard tests/sim/explore/*.c tests/sim/model/*.c)
SIM_OBJECTS := $(SIM_SOURCES:%.c=$(BUILD)/obj/%.o)
EXPLORE_OBJECTS := $(EXPLORE_SOURCES:%.c=$(BUILD)/obj/%.o) $(EXPLORE_OWN:%.c=$(BUILD)/small/%.o)
MOVES_SOURCES := $(EXPLORE_SOURCES) operator/reconcile/state/journal_json.c $(wildcard tests/sim/moves/*.c)

.PHONY: sim sim-moves explore mutants

$(BUILD)/sim: $(SIM_OBJECTS)
	$(CC) $(CFLAGS) -o $@ $^ $(SIM_STATIC) $(filter-out -ljansson,$(LIBS))

$(BUILD)/san/sim: $(SIM_SOURCES:%.c=$(BUILD)/san/%.o)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBS)

$(BUILD)/small/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -DSMALL_WORLD -MMD -MP -c -o $@ $<

$(BUILD)/explore: $(EXPLORE_OBJECTS)
	$(CC) $(CFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/moves: $(MOVES_SOURCES:%.c=$(BUILD)/obj/%.o)
	$(CC) $(CFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/san/moves: $(MOVES_SOURCES:%.c=$(BUILD)/san/%.o)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBS)

sim-moves: $(BUILD)/moves
	@$< $(or $(SEED),$(FIRST_SEED) $(SEEDS))

sim: $(BUILD)/sim
	@$< $(if $(SEED),seed $(SEED),seeds $(FIRST_SEED) $(SEEDS))

explore: $(BUILD)/explore
	@$< $(CASE)

MUTANT_UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(SOURCES) $(UNIT_SUPPORT))
MUTANT_TESTS := $(sort $(shell sed -n 's/^unit = "\(.*\)"/\1/p' tests/*/mutants.toml) test_guard)

# A test may replace a file of the product, which only linking from an archive allows.
$(BUILD)/obj/libdrover.a: $(MUTANT_UNIT_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

mutants: $(BUILD)/sim $(BUILD)/explore $(BUILD)/moves $(BUILD)/obj/libdrover.a $(MUTANT_TESTS:%=$(BUILD)/obj/tests/unit/%.o)
	@python3 tests/sim/mutants.py --compile "$(CC) -std=c17 -D_GNU_SOURCE -DDROVER_VERSION='\"$(VERSION)\"' -I. -O1" \
		--libs '$(LIBS) $(SIM_LIBS)' --sim '$(SIM_OBJECTS)' --explore '$(EXPLORE_OBJECTS)' \
		--moves '$(MOVES_SOURCES:%.c=$(BUILD)/obj/%.o)' --unit $(BUILD)/obj/libdrover.a $(MUTANTS)
