# `make lint` installs the linters and runs them all. `make lint-tidy` and its kin run one.
VENV = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/drover/venv
VENV_BIN = $(VENV)/bin
LINT_FOLDERS := $(wildcard base budget crd deploy esclient operator tests tools .ci)
LINT_C := $(sort $(shell find $(LINT_FOLDERS) -name '*.[ch]'))
LINT_SHELL = $(sort $(shell find $(LINT_FOLDERS) -name '*.sh'; grep -rIlE '^\#!/.*\b(ba)?sh$$' tools tests/lab .ci))
LINT_TYPED_PYTHON = $(shell find $(filter-out tests,$(LINT_FOLDERS)) tests/lab tests/bench -name '*.py')
LINTERS := lint-format lint-layers lint-deploy lint-docs lint-shell lint-python lint-tidy

.PHONY: lint format $(LINTERS)

lint:
	@tools/install-deps build lint deploy
	@$(MAKE) --no-print-directory --keep-going $(LINTERS)

format:
	clang-format -i $(LINT_C)
	$(VENV_BIN)/ruff format .

lint-format:
	@clang-format --dry-run --Werror $(LINT_C)

lint-layers:
	@tools/check-layers

lint-deploy:
	@tools/check-deploy

lint-docs:
	@tools/check-docs

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(LINT_SHELL)

lint-python:
	@$(VENV_BIN)/ruff check --quiet .
	@$(VENV_BIN)/ruff format --quiet --check .
	@$(VENV_BIN)/mypy --no-error-summary $(LINT_TYPED_PYTHON)

lint-tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(LINT_C)))

$(BUILD)/tidy/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@clang-tidy --quiet $< -- $(filter-out -Werror,$(PROJECT_FLAGS)) -fno-caret-diagnostics
	@touch $@
