export CGO_ENABLED ?= 0

.PHONY: build demo test test-integration differential-kubernetes differential-terraform differential-nomad test-race golden bench lint fmt dist

build:
	go build -o bin/planreview ./cmd/planreview

# Reviews the change from testdata/demo/base to testdata/demo/head, in a throwaway repository.
demo: build
	@repo=$$(mktemp -d) && trap 'rm -rf "$$repo"' EXIT && \
	cp -R testdata/demo/base/. "$$repo" && \
	(cd "$$repo" && git init -q && git add -A && git -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit -qm base) && \
	cp -R testdata/demo/head/. "$$repo" && \
	cd "$$repo" && "$(CURDIR)/bin/planreview" review --base HEAD --fail-on never $(FLAGS)

# The Go tests, the Rego tests and the end-to-end cases. They need only Go and git.
# Many of them mostly wait for a process, so more run at once than there are cores.
test:
	go test -parallel 8 ./...

# The tests against real servers and tools, which .ci/tools installs.
test-integration:
	go test -tags integration -timeout 30m -run '^TestIntegration' ./...

# Asks a real API server about thousands of fresh mutants.
differential-kubernetes:
	go test -tags integration -count 1 -v -run Mutants ./internal/format/kubernetes/validate -mutants 2000 -seed $$(date +%s)

# Asks OpenTofu likewise.
differential-terraform:
	go test -tags integration -count 1 -timeout 60m -v -run '^TestIntegration' ./internal/format/terraform/validate -mutants 2000 -seed $$(date +%s)

differential-nomad:
	go test -tags integration -count 1 -timeout 60m -v -run Mutants ./internal/format/nomad/jobspec -mutants 1000 -seed $$(date +%s)

test-race:
	CGO_ENABLED=1 go test -race -timeout 40m ./...

golden:
	go test ./internal/format/kubernetes/kustomize -run MergingTable -update
	go test ./internal/cli -run '^Test(Cases|Docs|Released)' -update

bench:
	go test -p 1 -run '^$$' -bench . -benchtime 3x -timeout 60m ./...

lint:
	go vet -tags integration ./...
	golangci-lint run
	regal lint policies
	actionlint

fmt:
	golangci-lint fmt
	regal fix --force --disable-all --enable opa-fmt policies

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= dist

dist:
	.ci/dist "$(DIST)" "$(VERSION)" $(PLATFORMS)
