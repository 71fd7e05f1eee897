# `make help` lists the targets. docs/testing.md describes the settings.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

-include $(or $(XDG_CONFIG_HOME),$(HOME)/.config)/majordomo/test.mk

export MAJORDOMO_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/majordomo
export PATH := $(MAJORDOMO_CACHE)/bin:$(PATH)
export CGO_ENABLED := 0
# A shared cache replays findings under another checkout's paths, where no exception applies to them.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
# Property tests take the same path in every run; RAPID_SEED=0 takes a random one.
export RAPID_SEED ?= 1

PACKAGES ?= ./...
TOOL := go tool -modfile=tools/go.mod
# Files that Git tracks or would track, by pattern.
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $(1)))

.PHONY: help
help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' $(firstword $(MAKEFILE_LIST)) | awk -F'|' '{printf "%-12s %s\n", $$1, $$2}'

.PHONY: build
build: ## Build the programs into bin/
	go build -o bin/ ./cmd/...

.PHONY: tools
tools: ## Install what the tests need; a tier that lacks a tool is skipped
	@tools/install.sh client control-plane node object-store monitoring ansible || [[ $$? == 3 ]]

.PHONY: test
test: tools ## Run every tier that this machine allows (PACKAGES=./internal/plugins/... for some)
	@test/run.sh $(PACKAGES)

SOAK ?= 30m
SEED ?= 1

.PHONY: soak
soak: tools ## Build on a real Jenkins while faults strike at random (SOAK=30m, SEED=1)
	go test ./test/soak -v -count=1 -timeout=0 -real -soak=$(SOAK) -seed=$(SEED)

FUZZ ?= 30s

.PHONY: fuzz
fuzz: ## Fuzz each parser in turn (FUZZ=30s)
	git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
	  go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ); done

.PHONY: bench
bench: tools build ## Run every comparison, and write docs/performance.md (PARTS="cli plugins" for some)
	bench/run.sh $(PARTS)

.PHONY: generate
generate: ## Regenerate deep copies, CRDs, the reference, and what go:generate names
	@mkdir -p docs
	$(TOOL) controller-gen object crd paths=./api/... output:crd:dir=deploy/crds
	go -C tools run ./trimcrds ../api ../deploy/crds
	$(TOOL) crd-ref-docs --log-level=ERROR --config=tools/reference.yaml --source-path=api --renderer=markdown --output-path=docs/reference.md
	@tools/install.sh client
	go generate ./...

.PHONY: verify
verify: ## Fail if a generated file or go.mod is out of date
	@tools/unchanged.sh $(MAKE) --no-print-directory generate
	go mod tidy -diff

.PHONY: lint
lint: lint-go lint-scripts ## Run the linters and the type checker

.PHONY: lint-go
lint-go:
	@tools/install.sh lint
	golangci-lint run $(PACKAGES)
	@! gofmt -l tools | grep .

PYTHON = $(call sources,'*.py')
TYPED_PYTHON = $(call sources,'*.py' ':!test/' ':!*/testdata/*' ':!*/test_*.py' ':!*_test.py')

.PHONY: lint-scripts
lint-scripts:
	@tools/install.sh lint
	shellcheck $(call sources,'*.sh' .ci/run)
	$(if $(PYTHON),ruff check $(PYTHON) && ruff format --check $(PYTHON))
	$(if $(TYPED_PYTHON),mypy $(TYPED_PYTHON))

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# The linker drops debugging data, so the compiler need not make it.
RELEASE_GOFLAGS ?= -trimpath -gcflags=all=-dwarf=false

.PHONY: release
release: ## Build the programs, images, chart and checksums into dist/ (VERSION, IMAGE, PLATFORMS, PUSH=1)
	@tools/install.sh client
	go build -o bin/release ./deploy/internal/release
	GOFLAGS='$(RELEASE_GOFLAGS)' bin/release -version='$(VERSION)' -image='$(IMAGE)' -platforms='$(PLATFORMS)' -chart-url='$(CHART_URL)' $(if $(filter 1 true yes,$(PUSH)),-push)

# Only from the command line: a variable that happens to be exported must not choose a cluster.
given = $(if $(filter command line,$(origin $(1))),$($(1)))

.PHONY: ansible-image
ansible-image: ## Build the base image of Ansible operators into dist/ (VERSION, ANSIBLE_IMAGE, ARCHITECTURES, COLLECTIONS, PUSH=1)
	go build -o bin/ansibleimage ./deploy/internal/ansibleimage
	bin/ansibleimage -version='$(VERSION)' -image='$(ANSIBLE_IMAGE)' -architectures='$(ARCHITECTURES)' -collections='$(COLLECTIONS)' $(if $(filter 1 true yes,$(PUSH)),-push)

DEMO := "$(MAJORDOMO_CACHE)/bin/majordomo-demo"

.PHONY: demo
demo: ## Run Jenkins and a build in a private cluster, or in yours (CONTEXT=name)
	@tools/install.sh client
	@$(if $(call given,CONTEXT),,tools/install.sh node ansible || [[ $$? == 3 ]])
	@echo "Compiling the demo (the first time, a few minutes)"
	@go build -o $(DEMO) ./test/demo
	@$(DEMO) -context='$(call given,CONTEXT)' -registry='$(call given,REGISTRY)' up

.PHONY: demo-down
demo-down: ## Remove what `make demo` made
	@test -x $(DEMO) || go build -o $(DEMO) ./test/demo
	@$(DEMO) down
