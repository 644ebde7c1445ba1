# The benchmarks. docs/performance.md has their results.
CLUSTERS ?= 100

TENANT_SECONDS ?= 1800

.PHONY: bench bench-huge bench-render bench-tenant

bench:
	@tools/install-deps build
	@$(MAKE) --no-print-directory $(BUILD)/drover
	@python3 -B tests/bench/fleet.py --clusters $(CLUSTERS) --noise 5000 --crd deploy/crd.yaml $(BENCH_ARGS) -- $(BUILD)/drover run --operator-namespace default

$(BUILD)/huge: $(BUILD)/obj/tests/bench/huge.o $(SOURCES:%.c=$(BUILD)/obj/%.o)
	$(CC) $(CFLAGS) -o $@ $^ $(LIBS)

bench-huge: $(BUILD)/huge
	@$<

bench-render: $(BUILD)/drover
	@python3 -B tests/bench/render.py $<

bench-tenant: $(BUILD)/drover
	@python3 -B tests/bench/fleet.py --clusters 1 --tenant $(TENANT_SECONDS) --crd deploy/crd.yaml $(BENCH_ARGS) -- $< run --operator-namespace default
