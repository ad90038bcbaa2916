package cluster_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/node"
)

// clusterAPI has the components of Cluster API's three providers, once they have been built.
var clusterAPI env.Objects

// installClusterAPI installs whatever is missing of Cluster API, and waits until its webhooks answer.
func installClusterAPI(ctx context.Context) {
	GinkgoHelper()
	if clusterAPI == nil {
		for _, p := range []clusterapi.Provider{
			clusterapi.Core, clusterapi.KubeadmBootstrap, clusterapi.KubeadmControlPlane,
		} {
			Expect(cluster.Load(ctx, p.Name)).To(Succeed())
			clusterAPI = append(clusterAPI, must(p.Components(ctx, node.Image(p.Name), cluster.Authority))...)
		}
	}
	// A pod that starts before its Secret exists waits for the kubelet's next try.
	first := slices.Concat(clusterAPI.OfKind("Namespace"), clusterAPI.OfKind("Secret"))
	Expect(cluster.Apply(ctx, slices.Concat(first, clusterAPI)...)).To(Succeed())
	for _, deployment := range clusterAPI.OfKind("Deployment") {
		manager{deployment.GetNamespace(), deployment.GetName()}.awaitRollout(ctx)
	}
}

func removeClusterAPI(ctx context.Context) {
	GinkgoHelper()
	Expect(cluster.Delete(ctx, clusterAPI...)).To(Succeed())
	Eventually(ctx, namesOf).WithArguments("crds,namespaces").ShouldNot(ContainElement(
		Or(HaveSuffix(".cluster.x-k8s.io"), HavePrefix("namespace/capi-"))))
}
