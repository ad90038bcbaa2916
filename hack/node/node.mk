# `make test-cluster`, and what its node needs. Nothing can be downloaded in the node, so all is made before it starts.

NODE := bin/node
NODE_PLATFORM = linux/$(shell go env GOARCH)
# The upgrade starts from this release.
LAST_RELEASE_COMMIT := ec02100

# These names are those of node.Image.
pack = $(TOOLS)/image build -name example.com/node/$(basename $(@F)):test -output $@ $(NODE_PLATFORM)=$(1)

.PHONY: test-cluster test-cluster-smoke node

test-cluster: $(TOOLS)/clusterctl $(TOOLS)/helm $(TOOLS)/sbom
test-cluster: node $(NODE)/last-release.tar ## Test the pod on a real node; needs Linux and root
	$(call run-in-node,)

# A release's flags would compile every package once more.
test-cluster-smoke: RELEASE_BUILD = $(GO) build
test-cluster-smoke: node
	$(call run-in-node,smoke)

# The specs share the node, so one that fails may leave it unfit for the next.
run-in-node = cd test/cluster && exec ../../hack/node/run.sh ../../$(NODE)/cluster.test -test.timeout=0 \
	-ginkgo.timeout=$(TIMEOUT) -ginkgo.v -ginkgo.silence-skips -ginkgo.fail-fast -ginkgo.fail-on-empty \
	-ginkgo.label-filter='$(1)' $(ARGS)

node: harness bin/k8s/conda/bin/kubelet $(NODE)/debian $(TOOLS)/kustomize $(NODE)/pause.tar \
		$(CLUSTER_API:$(TOOLS)/%=$(NODE)/%.tar)
	@$(MAKE) --no-print-directory image IMAGE=example.com/node/capaz:test IMAGE_FILE=$(NODE)/capaz.tar \
		IMAGE_PLATFORMS=$(NODE_PLATFORM) IMAGE_BIN=$(NODE) RELEASE_BUILD='$(RELEASE_BUILD)'
	$(GO) test -vet=off -c -o $(NODE)/cluster.test ./test/cluster

bin/k8s/conda/bin/kubelet: | assets
	@test -x $@ || { echo "A node takes Kubernetes from conda-forge. Put micromamba on PATH, unset KUBEBUILDER_ASSETS," \
		"remove bin/k8s, and try again." >&2; exit 1; }

$(NODE)/debian:
	hack/debian.sh $@ containerd runc containernetworking-plugins

$(NODE)/pause.tar: test/harness/node/pause/main.go | $(TOOLS)/image $(NODE)/debian
	$(GO) build -ldflags '-s -w' -o $(NODE)/pause ./$(<D)
	$(call pack,$(NODE)/pause)

$(NODE)/capi-%.tar: $(TOOLS)/capi-% | $(TOOLS)/image $(NODE)/debian
	$(call pack,$<)

$(NODE)/last-release.tar: | $(TOOLS)/image $(TOOLS)/kustomize $(NODE)/debian
	@git cat-file -e $(LAST_RELEASE_COMMIT) || { echo "This clone lacks v2.0.0: run 'git fetch --unshallow'." >&2; exit 1; }
	rm -rf $(NODE)/last-release
	git archive --prefix=last-release/ $(LAST_RELEASE_COMMIT) | tar -x -C $(NODE)
	GOWORK=off $(MAKE) -C $(NODE)/last-release bin/manager VERSION=v2.0.0 COMMIT=$(LAST_RELEASE_COMMIT)
	mkdir $(NODE)/last-release/$(TOOLS) && cp $(TOOLS)/kustomize $(NODE)/last-release/$(TOOLS)
	$(call pack,$(NODE)/last-release/bin/manager)
