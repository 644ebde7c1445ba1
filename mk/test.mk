# The tests and the demo. Each compiles in a second make, so that its prerequisites are installed first.
E2E_MARKS = not slow
# It uses every core, unless this make has been given a number of jobs.
BUILD_QUIETLY = echo "==> Building" && $(MAKE) --no-print-directory --silent $(if $(filter -j%,$(MAKEFLAGS)),,--jobs $$(nproc))
RUN_TESTS = VENV=$(VENV) tools/run_tests.py --build $(BUILD)
SIMULATORS = $(BUILD)/san/sim $(BUILD)/sim $(BUILD)/moves
E2E = --e2e -m '$(E2E_MARKS)' $(PYTEST_ARGS)

.PHONY: demo demo-down test unit sim-quick e2e e2e-full e2e-kind

demo:
	@tools/cluster check
	@tools/install-deps build
	+@$(BUILD_QUIETLY) image
	@tools/demo up $(BUILD)/drover-image.tar

demo-down:
	@tools/demo down

test:
	@tools/cluster check
	@tools/install-deps build test
	+@$(BUILD_QUIETLY) $(UNIT_TESTS) $(SIMULATORS) image
	@$(RUN_TESTS) --unit --sim $(E2E)

unit:
	@tools/install-deps build test
	+@$(BUILD_QUIETLY) $(UNIT_TESTS)
	@$(RUN_TESTS) --unit

sim-quick:
	+@$(BUILD_QUIETLY) $(SIMULATORS)
	@$(RUN_TESTS) --sim

e2e-full: E2E_MARKS =
e2e-full: export OLDER_ENGINES = 6.8.23 7.17.29 8.6.2
e2e-full: export OPENSEARCH_ENGINES = 2.19.1 3.5.0
e2e-full: export LAST_RELEASE = $(abspath $(BUILD))/last-release
e2e-kind: export DROVER_CLUSTER = kind
e2e e2e-full e2e-kind:
	@tools/cluster check
	@tools/install-deps build test $(if $(E2E_MARKS),,deploy)
	+@$(BUILD_QUIETLY) image
	@$(if $(LAST_RELEASE),tools/last-release $(LAST_RELEASE))
	@$(RUN_TESTS) $(E2E)
