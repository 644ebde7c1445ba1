name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint-and-unit:
    runs-on: ubuntu-24.04
    container: debian:bookworm # the formatter's output depends on its version
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq ca-certificates
      - uses: mamba-org/setup-micromamba@v2 # `make lint` installs helm and kustomize with it
        with: {micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none}
      - run: tools/install-deps build test lint
      - run: make --jobs "$(nproc)" lint
      - run: make --jobs "$(nproc)" unit

  e2e-kind:
    runs-on: ubuntu-24.04 # comes with Docker, kind and kubectl
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: make --jobs "$(nproc)" e2e-kind
      - run: docker build -f deploy/Dockerfile -t drover:ci .
      - run: docker run --rm -v "$PWD/deploy/samples:/samples:ro" drover:ci validate -f /samples/quickstart.yaml
