# The targets that need Kubernetes. Each compiles in a second make, so that its prerequisites are installed first.
E2E_MARKS = not slow

.PHONY: demo demo-down test e2e e2e-full e2e-kind

demo:
	@tools/cluster check
	@tools/install-deps build
	@echo "==> Building Drover"
	@$(MAKE) --no-print-directory --silent image
	@tools/demo up $(BUILD)/drover-image.tar

demo-down:
	@tools/demo down

test:
	@tools/cluster check
	@tools/install-deps build test
	@$(MAKE) --no-print-directory unit
	@$(MAKE) --no-print-directory sim-quick
	@$(MAKE) --no-print-directory e2e

e2e-full: E2E_MARKS =
e2e-full: export OLDER_ENGINES = 6.8.23 7.17.29
e2e-full: export OPENSEARCH_ENGINES = 2.19.1 3.5.0
e2e-full: export LAST_RELEASE = $(abspath $(BUILD))/last-release
e2e-kind: export DROVER_CLUSTER = kind
e2e e2e-full e2e-kind:
	@tools/cluster check
	@tools/install-deps build test $(if $(E2E_MARKS),,deploy)
	@$(MAKE) --no-print-directory image
	@$(if $(LAST_RELEASE),tools/last-release $(LAST_RELEASE))
	@tools/e2e $(BUILD)/drover-image.tar -m '$(E2E_MARKS)' $(PYTEST_ARGS)
