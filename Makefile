.PHONY: build test race lint generate bench compare ci

build:
	go build -o hmmd ./cmd/hmmd

test:
	go test ./...

# The packages that share state between goroutines.
race:
	go test -race ./cmd/... ./internal/server ./internal/dataset ./internal/local ./internal/pool

SCRIPTS = . ../internal/dataset/testdata

lint:
	go vet ./...
	golangci-lint run
	cd bench && ruff check --no-cache --config pyproject.toml $(SCRIPTS) && ruff format --no-cache --config pyproject.toml --check $(SCRIPTS)
	cd bench && mypy --cache-dir=/dev/null $(SCRIPTS)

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
