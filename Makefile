VERSION ?= $(shell git describe --tags --match 'v*' --abbrev=12 --dirty 2>/dev/null)
COMMIT  ?= $(shell git rev-parse --short=12 HEAD 2>/dev/null)
# An image and a bill of materials bear this time, so that they are the same whenever they are built.
COMMIT_TIME ?= $(or $(shell git log -1 --no-show-signature --format=%ct 2>/dev/null),0)

RELEASE := $(or $(VERSION),v2.0.0-dev)
IMAGE   ?= localhost/capaz:$(RELEASE)
CONFIG  ?= config/default
DIST    ?= dist

# What is tested and measured is static, like what is shipped.
STATIC := CGO_ENABLED=0
GO     := $(STATIC) go

PLATFORMS     ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# What is shipped depends on the commit alone: not on the installed Go, GOFLAGS, the folder or a .git in it.
TOOLCHAIN     ?= go1.26.8
RELEASE_BUILD ?= GOTOOLCHAIN=$(TOOLCHAIN) GOFLAGS=-buildvcs=false GOAMD64=v1 GOARM64=v8.0 $(GO) build -trimpath

IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
IMAGE_FILE      ?= bin/image.tar
IMAGE_BIN       ?= bin/image

REPOSITORY := github.com/capaz-project/capaz
MODULE := $(REPOSITORY)/v2
VERSION_PACKAGE := $(MODULE)/internal/version
# Most of the manager's memory is its code. Functions are packed on amd64 as closely as on arm64, which saves 1%.
SMALL   := -s -w -funcalign=16
LDFLAGS := $(SMALL) -X $(VERSION_PACKAGE).release=$(VERSION) -X $(VERSION_PACKAGE).commit=$(COMMIT)

# The gate is a module of its own, which go.work joins to this one.
PACKAGES ?= ./... ./gate/... ./hack/image/...
# The module hack/image stays apart, so Go finds its packages only from its folder.
JOINED = $(filter-out ./hack/image%,$(PACKAGES))
APART  = $(patsubst ./hack/image%,.%,$(filter ./hack/image%,$(PACKAGES)))
folders = $(patsubst $(REPOSITORY)/%,./%,$(patsubst $(MODULE)/%,./%,$(1)))
# This expands to the folders of those PACKAGES that have tests, as in ./test/e2e.
# test/cluster has a target of its own.
SUITES = $(if $(JOINED),$(filter-out ./test/cluster,$(call folders,$(shell $(GO) list \
	-f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' $(JOINED)))))
# A suite needs no API server if its test program links no package that starts one.
SERVERLESS = $(if $(JOINED),$(call folders,$(basename $(shell $(GO) list -test \
	-f '{{.ImportPath}} {{.Deps}}' $(JOINED) \
	| awk '$$1 ~ /\.test$$/ && !/\/(test\/harness\/env|pkg\/envtest)[] ]/ { print $$1 }'))))
# These take longest, so they start first.
LONGEST := ./test/e2e ./test/e2e/install ./test/faults ./test/controllers ./test/controllers/crds ./gate

# The race detector needs cgo, which needs a C compiler.
C_COMPILER = $(and $(filter 1,$(shell go env CGO_ENABLED)),$(shell command -v $(firstword $(shell go env CC))))
RACE ?= $(if $(C_COMPILER),-race)
# It slows a suite several times over, so it watches only concurrent code. With `UNRACED=` it watches everything.
CONCURRENT := ./gate% $(foreach part,azure controller kube limits manager,./internal/$(part)%) \
	./test/azuresim ./test/controllers/crds
UNRACED ?= $(filter-out $(CONCURRENT),$(SUITES))

TOOLS := bin/tools
CLUSTER_API := $(TOOLS)/capi-core $(TOOLS)/capi-kubeadm-bootstrap $(TOOLS)/capi-kubeadm-control-plane

.DELETE_ON_ERROR:
.PHONY: help build run image push manifest deploy release chart demo bench
.PHONY: test-quick test test-full test-raced test-unraced test-apart test-on-server test-gate
.PHONY: test-azure sweep-azure soak soak-even soak-odd fixtures
.PHONY: lint generate azure-roles tidy verify assets harness clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: bin/manager bin/capaz ## Build bin/manager and bin/capaz

# Go knows best whether these are up to date.
.PHONY: bin/manager bin/capaz
bin/manager bin/capaz:
	$(GO) build -ldflags '$(LDFLAGS)' -o $@ ./cmd/$(@F)

run: bin/manager ## Run the manager on the current kubeconfig; ARGS adds flags
	bin/manager --health-addr=127.0.0.1:9440 --diagnostics-address=127.0.0.1:8443 $(ARGS)

# The Dockerfile asks for one of these too, and so gets the same program.
IMAGE_MANAGERS := $(IMAGE_PLATFORMS:%=$(IMAGE_BIN)/%/manager)
.PHONY: $(IMAGE_MANAGERS)
$(IMAGE_MANAGERS): $(IMAGE_BIN)/%/manager:
	$(if $(filter linux,$(*D)),,$(error IMAGE_PLATFORMS has '$*', and each must be like linux/amd64))
	GOOS=linux GOARCH=$(*F) $(RELEASE_BUILD) -ldflags '$(LDFLAGS)' -o $@ ./cmd/manager

IMAGE_LABELS = title=capaz version=$(RELEASE) revision=$(COMMIT) source=https://$(REPOSITORY) licenses=Apache-2.0

image: $(TOOLS)/image $(IMAGE_MANAGERS) ## Build the container image IMAGE, for IMAGE_PLATFORMS, into IMAGE_FILE
	$(if $(IMAGE_PLATFORMS),,$(error IMAGE_PLATFORMS is empty, and must be like linux/amd64))
	@$(TOOLS)/image build -name '$(IMAGE)' -output '$(IMAGE_FILE)' -time $(COMMIT_TIME) \
		$(IMAGE_LABELS:%=-label org.opencontainers.image.%) \
		-label 'org.opencontainers.image.description=A Cluster API infrastructure provider for Azure' \
		$(join $(IMAGE_PLATFORMS:%=%=),$(IMAGE_MANAGERS))

push: image ## Build IMAGE, push it, and print its name with the digest
	@$(TOOLS)/image push '$(IMAGE_FILE)'

manifest: $(TOOLS)/kustomize ## Print the kustomization CONFIG, with IMAGE
	@hack/manifest.sh '$(CONFIG)' '$(IMAGE)'

deploy: $(TOOLS)/kustomize ## Apply CONFIG, with IMAGE, on the current kubeconfig
	hack/deploy.sh '$(CONFIG)' '$(IMAGE)'

release: $(TOOLS)/kustomize $(TOOLS)/helm $(TOOLS)/sbom ## Write a clusterctl repository, with binaries for PLATFORMS, into DIST
	BUILD='$(RELEASE_BUILD)' LDFLAGS='$(LDFLAGS)' PLATFORMS='$(PLATFORMS)' COMMIT_TIME=$(COMMIT_TIME) \
		hack/release.sh '$(RELEASE)' '$(IMAGE)' '$(DIST)'

chart: $(TOOLS)/helm ## Package the Helm chart, with IMAGE, into DIST
	hack/chart.sh '$(RELEASE)' '$(IMAGE)' '$(DIST)'

if-kept = $(if $(filter-out 0,$(KEEP)),$(1))
demo: harness $(call if-kept,$(TOOLS)/clusterctl) ## Build and delete a cluster in a simulated Azure; KEEP=1 lets you play
	$(GO) build -o bin/demo ./hack/demo
	@bin/demo $(call if-kept,-keep)

bench: assets bin/manager ## Measure memory, time and requests; CASES, MANAGER and PROFILES adjust it
	$(GO) build -ldflags '$(SMALL)' -o bin/ ./hack/bench ./hack/bench/bare
	@CAPAZ_MANAGER=$(abspath $(or $(MANAGER),bin/manager)) bin/bench -cases='$(CASES)' -profiles='$(PROFILES)'

# LABELS picks specs by their Ginkgo labels. The label "full" marks those that are slow and rarely break.
LABELS  := !full
TIMEOUT := 1h

# $(call go-test,COMMAND,SUITES,FLAGS) runs the suites, if there are any. No result comes from Go's test cache.
go-test = $(if $(2),GOGC=400 $(1) -vet=off -count=1 -timeout $(TIMEOUT) -exec "'$(CURDIR)/hack/run-suite.sh'" \
	$(filter $(2),$(LONGEST)) $(filter-out $(LONGEST),$(2)) \
	-ginkgo.timeout=$(TIMEOUT) -ginkgo.label-filter='$(LABELS)' $(3) $(ARGS))

# Linking takes longer than these tests do, so their programs stay in bin/tests, and Go links only the stale ones.
# Go names a program after its folder, so the suites whose folders share a name run apart and are linked each time.
same-named = $(strip $(foreach suite,$(1),$(if $(word 2,$(filter %/$(notdir $(suite)),$(1))),$(suite))))
define test-and-keep
$(call go-test,$(GO) test -p 3 -o bin/tests/,$(filter-out $(call same-named,$(1)),$(1)))
$(call go-test,$(GO) test -p 3,$(call same-named,$(1)))
endef

test-quick: test-apart ## Run the packages that need no API server
	@$(call test-and-keep,$(SERVERLESS))

test: harness $(TOOLS)/kustomize $(TOOLS)/helm ## Run all tests but the slow and rare ones; PACKAGES and ARGS narrow it
	@rm -rf bin/reports
	@trap hack/test-summary.sh EXIT; $(MAKE) --no-print-directory --jobs=2 --keep-going \
		test-raced test-unraced test-apart

test-full: $(if $(shell command -v apt-get),bin/cloud-init)
test-full: $(TOOLS)/clusterctl $(TOOLS)/sbom ## Run every test, with those labelled full
	@$(MAKE) --no-print-directory --jobs=1 --keep-going test test-on-server LABELS= TIMEOUT=3h

# Suites wait for their servers much of the time, so more of them run at once than there are cores.
test-raced:
	@$(call go-test,$(if $(RACE),go,$(GO)) test -p 2 $(RACE),$(filter-out $(UNRACED),$(SUITES)))

test-unraced:
	@$(call go-test,$(GO) test -p 4,$(filter $(UNRACED),$(SUITES)))

test-apart:
	@$(call go-test,GOWORK=off $(GO) -C hack/image test,$(APART))

# These suites usually keep Kubernetes in memory. Here they meet a real API server's validation and roles.
test-on-server: assets
	@$(call go-test,$(GO) test,$(filter ./test/controllers ./test/api/fields,$(SUITES)),-api-server)

# The Dockerfile copies the Makefile without this file.
-include hack/node/node.mk

# The last is the one in go.mod, which `make test` uses. The first is the one in gate/go.mod.
CONTROLLER_RUNTIMES ?= v0.23.3 v0.24.1 v0.25.3

test-gate: assets ## Run the gate's tests on each release in CONTROLLER_RUNTIMES
	hack/test-gate.sh '$(CONTROLLER_RUNTIMES)' -timeout $(TIMEOUT) -ginkgo.timeout=$(TIMEOUT) $(ARGS)

# The test program runs by itself, so that Ctrl-C reaches it and make waits for its clean-up.
test-azure: ## Run the scenarios of test/azure in a real subscription, which costs money; ONLY picks some
	@hack/azure-credentials.sh
	@$(MAKE) --no-print-directory assets bin/manager
	$(GO) test -c -o bin/azure.test ./test/azure
	exec bin/azure.test -spend-money-in-azure -ginkgo.v -ginkgo.timeout=4h -ginkgo.fail-on-empty \
		-ginkgo.label-filter='!harness$(if $(ONLY), && ($(ONLY)))' $(ARGS)

sweep-azure: ## Delete the resource groups that test-azure left more than AGE (4h) ago
	@hack/azure-credentials.sh
	$(GO) run ./hack/azuresweep $(if $(AGE),-age='$(AGE)')

soak: ## Run the fault test with 1,000 seeds
	$(GO) test -c -o bin/faults.test ./test/faults
	@$(MAKE) --no-print-directory --jobs=2 --keep-going soak-even soak-odd

# One process keeps one core busy, so two of them divide the seeds by their last digit.
soak-even: LAST_DIGIT := [02468]
soak-odd:  LAST_DIGIT := [13579]
soak-even soak-odd:
	cd test/faults && GOGC=400 CAPAZ_SEEDS=1000 ../../bin/faults.test -ginkgo.fail-on-empty \
		-ginkgo.focus='at random.* seed [0-9]*$(LAST_DIGIT)$$'

fixtures: assets ## Keep the clusters that this code builds as those of a new release, VERSION=v2.1.0
	$(GO) test ./test/adoption -count=1 -ginkgo.focus='A new release' -new-release=$(VERSION)

# $(call go-lint,PACKAGES) checks the packages, if there are any.
go-lint = $(if $(1),$(STATIC) '$(CURDIR)/$(TOOLS)/golangci-lint' run $(1) && $(GO) vet $(1),true)

lint: $(TOOLS)/golangci-lint $(TOOLS)/actionlint ## Run golangci-lint, go vet and actionlint
	$(call go-lint,$(JOINED))
	cd hack/image && export GOWORK=off && $(call go-lint,$(APART))
	$(TOOLS)/actionlint .github/workflows/*.yaml

generate: $(TOOLS)/controller-gen ## Write deep copies, CRDs, generated docs and the Azure roles
	$(TOOLS)/controller-gen object paths=./api/...
	$(TOOLS)/controller-gen crd paths=./api/... output:crd:dir=config/crd/bases
	$(GO) generate ./...
	$(GO) run ./hack/azureroles

azure-roles: ## Add to the roles in config/azure what the last tests found them to lack
	$(GO) run ./hack/azureroles -learn

tidy: ## Run `go mod tidy` for every module
	hack/tidy.sh

verify: ## Check that generated files and go.mod files are current
	hack/verify.sh

assets: ## Get kube-apiserver, etcd and kubectl
	@hack/assets.sh bin/k8s

harness: assets $(CLUSTER_API) build ## Get all that plain `go test` needs

clean: ## Remove all that was built or downloaded into bin
	chmod -R u+w bin 2>/dev/null || true
	rm -rf bin

# A spec checks the templates' bootstrap data with cloud-init's library, which imports the rest.
bin/cloud-init:
	hack/debian.sh $@ cloud-init $(addprefix python3-,attr certifi chardet charset-normalizer configobj idna jinja2 \
		json-pointer jsonpatch jsonschema markupsafe pyrsistent requests six urllib3 yaml)

# Each tool is pinned by a module under hack, apart from the manager's dependencies.
build-tool = GOWORK=off $(GO) -C $(<D) build -ldflags '-s -w' -o $(abspath $@) $(1) && touch $@

$(TOOLS)/controller-gen: hack/tools/go.mod
	$(call build-tool,sigs.k8s.io/controller-tools/cmd/controller-gen)

$(TOOLS)/kustomize: hack/tools/go.mod
	$(call build-tool,sigs.k8s.io/kustomize/kustomize/v5)

$(TOOLS)/actionlint: hack/tools/go.mod
	$(call build-tool,github.com/rhysd/actionlint/cmd/actionlint)

$(TOOLS)/sbom: hack/image/go.mod $(filter-out %_test.go,$(wildcard hack/image/sbom/*.go))
	$(call build-tool,./sbom)

# Another Go may compress the layers differently, which would change the image's digest.
$(TOOLS)/image: hack/image/go.mod Makefile $(filter-out %_test.go,$(wildcard hack/image/*.go))
	GOTOOLCHAIN=$(TOOLCHAIN) $(call build-tool,.)

$(TOOLS)/golangci-lint: hack/lint/go.mod
	$(call build-tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)

$(TOOLS)/helm: hack/helm/go.mod
	$(call build-tool,helm.sh/helm/v4/cmd/helm)

$(TOOLS)/clusterctl: hack/capi/go.mod
	$(call build-tool,sigs.k8s.io/cluster-api/cmd/clusterctl)

$(TOOLS)/capi-core: hack/capi/go.mod
	$(call build-tool,sigs.k8s.io/cluster-api/core)

$(TOOLS)/capi-kubeadm-bootstrap: hack/capi/go.mod
	$(call build-tool,sigs.k8s.io/cluster-api/bootstrap/kubeadm)

$(TOOLS)/capi-kubeadm-control-plane: hack/capi/go.mod
	$(call build-tool,sigs.k8s.io/cluster-api/controlplane/kubeadm)
