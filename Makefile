.PHONY: build test race lint generate ci

build:
	go build -o hmmd ./cmd/hmmd

test:
	go test ./...

# The packages that share state between goroutines.
race:
	go test -race ./cmd/... ./internal/server ./internal/local ./internal/pool

lint:
	go vet ./...
	golangci-lint run

generate:
	go generate ./...

ci:
	bash .ci/run
