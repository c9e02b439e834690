# "./..." leaves out folders that start with a dot.
PACKAGES := ./... ./.ci/testbed ./.ci/pack ./.ci/hardware
TEST_DEBS := $(sort $(shell cat .ci/packages/*.txt))
LINT_VERSION := 2.12.2
LINT_DIR := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gpumatrix-test/golangci-lint-$(LINT_VERSION)
# Nothing runs this build, so it is not optimised.
COMPILES := go build -gcflags='all=-N -l -dwarf=false' -ldflags=-w ./cmd/...

.PHONY: build demo publish test test-long lint bench dist check-install hardware

build:
	go build -o bin/ ./cmd/gpumatrix

demo: build
	@.ci/install debian-archive-keyring docker.io iproute2 mmdebstrap
	@.ci/with-engine bin/gpumatrix run

# Renews the run behind the README's picture and table.
publish: demo
	bin/gpumatrix report --redact --update results/published/demo.json
	bin/gpumatrix report results/published/demo.json --update docs/grid.svg
	bin/gpumatrix report results/published/demo.json --update README.md --rows backend,debian --columns facts.platform

# Cached results would miss changes to the programs that tests build themselves.
test:
	@.ci/install $(TEST_DEBS)
	@.ci/test -race -count=1 -timeout 40m $(PACKAGES)

# These need large downloads or many repeats, so CI only compiles and lints them.
test-long:
	@.ci/install $(TEST_DEBS)
	@.ci/test -tags long -count=1 -timeout 4h $(PACKAGES)

# The linter caches findings by content, with the paths at which it first saw
# them, and reads nolint comments from those paths. So checkouts share no cache.
lint: export GOLANGCI_LINT_CACHE = $(LINT_DIR)/cache$(CURDIR)
lint: $(LINT_DIR)/bin/golangci-lint
	$(LINT_DIR)/bin/golangci-lint run --build-tags long $(PACKAGES)
	.ci/lint-scripts
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 $(COMPILES)
	CGO_ENABLED=0 GOOS=windows $(COMPILES)

$(LINT_DIR)/bin/golangci-lint:
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix $(LINT_DIR) golangci-lint=$(LINT_VERSION)

bench:
	@.ci/install $(TEST_DEBS)
	@.ci/test -p 1 -run '^$$' -bench . -benchtime 7x -timeout 40m ./...

dist:
	@.ci/dist

# A folder that checks gpumatrix on a machine's real devices: see docs/backends.md.
hardware:
	@.ci/hardware/build

check-install: dist
	@.ci/install debian-archive-keyring docker.io iproute2 mmdebstrap qemu-user-static
	@.ci/with-engine --private .ci/check-install
