# The assembler embeds the CRD, which the compiler's dependency files do not record.
$(BUILD)/obj/crd/schema.o $(BUILD)/san/crd/schema.o: deploy/crd.yaml
