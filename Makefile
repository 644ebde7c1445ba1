# `make` builds build/drover. CONTRIBUTING.md lists the other targets.
BUILD ?= build
VERSION := $(shell cat VERSION)
LIBRARIES := 'libcurl >= 7.87' 'jansson >= 2.14' yaml-0.1 'openssl >= 3.0' libevent libevent_openssl libxcrypt

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla $(if $(CI),-Werror)
PROJECT_FLAGS = -std=c17 -D_GNU_SOURCE -DDROVER_VERSION='"$(VERSION)"' -I. -pthread $(WARNINGS)
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -pthread -lm
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

SOURCES := $(filter-out operator/main.c,$(wildcard base/*.c crd/*.c budget/*.c budget/*/*.c esclient/*.c operator/*/*.c \
	operator/reconcile/*/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))

.PHONY: all libraries clean
.SECONDARY:
.DELETE_ON_ERROR:
all: $(BUILD)/drover

$(BUILD)/drover: $(BUILD)/obj/operator/main.o $(SOURCES:%.c=$(BUILD)/obj/%.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,relro,-z,now -o $@ $^ $(LIBS)

$(BUILD)/obj/%.o: %.c VERSION | libraries
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/san/%.o: %.c VERSION | libraries
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/san/libdrover.a: $(SOURCES:%.c=$(BUILD)/san/%.o) $(UNIT_SUPPORT:%.c=$(BUILD)/san/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/unit/%: $(BUILD)/san/tests/unit/%.o $(BUILD)/san/libdrover.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBS) -lcmocka

libraries:
	@pkg-config --print-errors --exists $(LIBRARIES) || { echo "docs/install.md lists what the build needs" >&2; exit 1; }

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(shell find $(BUILD) -name '*.d' -type f 2>/dev/null)
