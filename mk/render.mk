# scripts.c embeds these files with .incbin, which the compiler's dependency output does not see.
$(BUILD)/obj/operator/render/scripts.o $(BUILD)/san/operator/render/scripts.o: $(wildcard operator/render/scripts/*.sh)
