.PHONY: build test race lint python pages tidy deployments arm64 generate bench compare ci

build:
	go build -o hmmd ./cmd/hmmd

test:
	go test ./...

race:
	go test -race -timeout 30m ./...

SCRIPTS = . ../examples ../internal/input/testdata ../internal/server/testdata

# Every Go module that has code; tools only pins a generator.
MODULES = . internal/kernel/gen deployments/test

lint:
	for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run) || exit; done
	shellcheck .ci/run .ci/arm64 api/python/check.sh internal/kernel/*.sh deployments/test/*.sh
	cd bench && ruff check --no-cache --config pyproject.toml $(SCRIPTS) && ruff format --no-cache --config pyproject.toml --check $(SCRIPTS)
	cd bench && mypy --cache-dir=/dev/null $(SCRIPTS)
	cd api/python && ruff check --no-cache && ruff format --no-cache --check

# The Python client's types, and its tests on an installed wheel. As in: make python ARGS="-k forecast"
python:
	bash api/python/check.sh $(ARGS)

# Types, lint, and the tests in both browsers.
pages: internal/web/node_modules
	cd internal/web && npm run lint && BROWSER=chromium npm test && BROWSER=firefox npm test

internal/web/node_modules: internal/web/package-lock.json
	npm --prefix internal/web ci --ignore-scripts --no-audit --no-fund

tidy:
	for module in $(MODULES) tools; do go -C $$module mod tidy -diff || exit; done

# docs/running.md lists the programs that this needs. The tests read files through those, which Go's cache cannot see.
deployments:
	go -C deployments/test test -count=1 ./...
	bash deployments/test/install.sh
	bash deployments/test/image.sh

# Needs qemu-user and jq.
arm64:
	bash .ci/arm64

generate:
	go generate ./...

# As in: make bench ARGS="-seed 1 states kernels"
bench:
	go run ./bench $(ARGS)

# As in: make compare ARGS="--kernel avx2 em". PYTHON must have hmmlearn.
PYTHON ?= python3

compare:
	$(PYTHON) -B bench/compare.py $(ARGS)

ci:
	bash .ci/run
