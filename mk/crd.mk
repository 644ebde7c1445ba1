# The assembler embeds these files, which the compiler's dependency files do not record.
$(BUILD)/obj/crd/schema.o $(BUILD)/san/crd/schema.o: deploy/crd.yaml
$(BUILD)/obj/crd/kubernetes_fields.o $(BUILD)/san/crd/kubernetes_fields.o: crd/kubernetes_fields.json
