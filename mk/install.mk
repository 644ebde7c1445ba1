# `make install` and `make dist`.
PREFIX ?= /usr/local
BIN_DIR = $(DESTDIR)$(PREFIX)/bin
SHARE_DIR = $(DESTDIR)$(PREFIX)/share
# The names under which kubectl finds a plugin and its completion.
PLUGIN_LINKS := kubectl-drover kubectl_complete-drover
COMPLETIONS := bash:bash-completion/completions/drover zsh:zsh/site-functions/_drover fish:fish/vendor_completions.d/drover.fish
DIST := drover-$(VERSION)
DIST_FILES := .ci .clang-format .clang-tidy .gitignore CHANGELOG.md CONTRIBUTING.md LICENSE Makefile README.md VERSION \
	base budget crd deploy docs esclient mk mypy.ini operator ruff.toml tests tools

.PHONY: install uninstall dist

install: $(BUILD)/drover
	install -D $< '$(BIN_DIR)/drover'
	for link in $(PLUGIN_LINKS); do ln -sf drover '$(BIN_DIR)'/$$link || exit; done
	for each in $(COMPLETIONS); do \
		$< completion $${each%%:*} | install -D -m 644 /dev/stdin '$(SHARE_DIR)'/$${each#*:} || exit; done
	find deploy docs README.md CHANGELOG.md LICENSE -type f -exec install -D -m 644 {} '$(SHARE_DIR)'/drover/{} \;

uninstall:
	for name in drover $(PLUGIN_LINKS); do rm -f '$(BIN_DIR)'/$$name; done
	for each in $(COMPLETIONS); do rm -f '$(SHARE_DIR)'/$${each#*:}; done
	rm -rf '$(SHARE_DIR)/drover'

# In a git checkout, only what git tracks.
dist:
	@mkdir -p $(BUILD)
	{ git ls-files --error-unmatch $(DIST_FILES) 2>/dev/null || find $(DIST_FILES) -type f ! -path '*/__pycache__/*'; } | \
		LC_ALL=C sort -u | tar --create --files-from=- --transform='s,^,$(DIST)/,' --owner=0 --group=0 --numeric-owner \
		--gzip --file=$(BUILD)/$(DIST).tar.gz
