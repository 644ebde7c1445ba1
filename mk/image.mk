# The operator's image, and the manifest that installs it.
IMAGE := docker.io/library/drover:$(VERSION)
PRINT_MANIFEST = { echo '\# Written by `make manifests` from crd.yaml and operator.yaml.'; \
	cat deploy/crd.yaml; echo ---; cat deploy/operator.yaml; }

PRINT_BESIDE_ECK = $(PRINT_MANIFEST) | sed 's/args: \[run\]/args: [run, --opt-in]/'

.PHONY: image manifests
image: $(BUILD)/drover-image.tar deploy/drover.yaml
manifests: deploy/drover.yaml deploy/beside-eck.yaml

$(BUILD)/drover-image.tar: $(BUILD)/drover tools/image-archive tools/image-root
	tools/image-archive $< $(IMAGE) $@

deploy/drover.yaml: deploy/crd.yaml deploy/operator.yaml
	$(PRINT_MANIFEST) >$@

deploy/beside-eck.yaml: deploy/crd.yaml deploy/operator.yaml
	$(PRINT_BESIDE_ECK) >$@
