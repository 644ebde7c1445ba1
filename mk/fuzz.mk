# libFuzzer targets. Each tests/fuzz/fuzz_NAME.c has its seeds in tests/fuzz/seeds/NAME/, and may have NAME.dict.
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_DIR := $(BUILD)/fuzz
# Nothing that opens a file or a socket, or starts a program, is linked, so no input can make that happen.
FUZZ_SOURCES := $(filter base/% crd/% budget/% esclient/% operator/render/%,$(SOURCES)) \
	$(addprefix operator/kube/,backoff.c kind.c kubeconfig.c metadata.c object.c object_claim.c object_pack.c \
		object_pod.c object_read.c parts.c watch.c) \
	$(addprefix operator/reconcile/state/,backup_status.c details.c journal_json.c status.c) tests/fuzz/mutate.c
FUZZ_SEEDS = tests/fuzz/seeds/$* $(if $(filter yaml resource,$*),deploy/samples)
FUZZ_OPTIONS = -timeout=60 -artifact_prefix=$(FUZZ_DIR)/$*-
# A run's output goes to a log, whose end is shown if it fails.
FUZZ_LOGGED = >$(FUZZ_DIR)/$@.log 2>&1 || { tail -n 60 $(FUZZ_DIR)/$@.log; exit 1; }

.PHONY: fuzz fuzz-quick

fuzz fuzz-quick:
	@tools/install-deps build fuzz
	@$(MAKE) --no-print-directory --keep-going $(addprefix $(if $(filter fuzz,$@),fuzz-run-,fuzz-replay-),$(FUZZ))

fuzz-run-%: $(FUZZ_DIR)/bin/%
	@mkdir -p $(FUZZ_DIR)/corpus/$*
	@echo "$*: fuzzing for $(FUZZ_SECONDS) s"
	@$< $(FUZZ_OPTIONS) -max_total_time=$(FUZZ_SECONDS) -max_len=8192 $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(FUZZ_DIR)/corpus/$* $(FUZZ_SEEDS) $(FUZZ_LOGGED)
	@awk '$$2 == "DONE" { edges = $$4 } /^Done / { print "$*: " $$2 " runs in " $$5 " s, " edges " edges" }' $(FUZZ_DIR)/$@.log

fuzz-replay-%: $(FUZZ_DIR)/bin/%
	@$< $(FUZZ_OPTIONS) $$(find $(FUZZ_SEEDS) -type f) $(FUZZ_LOGGED)
	@echo "$*: $$(grep -c '^Executed ' $(FUZZ_DIR)/$@.log) seeds pass"

$(FUZZ_DIR)/bin/%: $(FUZZ_DIR)/obj/tests/fuzz/fuzz_%.o $(FUZZ_DIR)/libdrover.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBS) -lcmocka

$(FUZZ_DIR)/libdrover.a: $(FUZZ_SOURCES:%.c=$(FUZZ_DIR)/obj/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(FUZZ_DIR)/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROJECT_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

# The assembler embeds these, which the compiler's dependency files do not record.
$(FUZZ_DIR)/obj/crd/schema.o: deploy/crd.yaml
$(FUZZ_DIR)/obj/crd/kubernetes_fields.o: crd/kubernetes_fields.json
$(FUZZ_DIR)/obj/operator/render/scripts.o: $(wildcard operator/render/scripts/*.sh)
