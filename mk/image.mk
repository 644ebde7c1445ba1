# The operator's image, and the manifests that install it.
IMAGE := docker.io/library/drover:$(VERSION)

.PHONY: image manifests
image: $(BUILD)/drover-image.tar

$(BUILD)/drover-image.tar: $(BUILD)/drover tools/image-archive tools/image-root
	tools/image-archive $< $(IMAGE) $@

manifests:
	@tools/install-deps deploy
	@tools/manifests
