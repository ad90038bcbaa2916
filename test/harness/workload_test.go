package harness_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = It("A workload cluster has a Node for each of its instances", Label("full"), func(ctx context.Context) {
	type object = azuresim.Resource
	s := startStack(ctx)
	group := azuresim.GroupID(azuresim.SubscriptionID, "Demo")
	w, err := s.StartAKSWorkload(ctx, client.ObjectKey{Namespace: "default", Name: "demo"}, group)
	Expect(err).NotTo(HaveOccurred())
	var secrets corev1.SecretList
	Expect(s.Client.List(ctx, &secrets, client.InNamespace("default"))).To(Succeed())
	Expect(secrets.Items).To(BeEmpty())

	scaleSet := func(name, mode, owner string) object {
		return object{
			"id": azuresim.ScaleSets.ID(group, name), "sku": object{"name": azuresim.SizeDefault, "capacity": 1},
			"tags":       object{"sigs.k8s.io_cluster-api-provider-azure_cluster_" + owner: "owned"},
			"properties": object{"orchestrationMode": mode, "overprovision": false},
		}
	}
	Expect(s.Azure.Seed(
		scaleSet("uniform", "Uniform", "demo"),
		scaleSet("flexible", "Flexible", "demo"),
		scaleSet("foreign", "Uniform", "other"),
		object{
			"id":         azuresim.ManagedClusters.ID(group, "aks"),
			"properties": object{"agentPoolProfiles": []object{{"name": "system"}}},
		},
	)).To(Succeed())

	providerIDs := func() (ids []string, err error) {
		var nodes corev1.NodeList
		err = w.Client.List(ctx, &nodes)
		for _, node := range nodes.Items {
			ids = append(ids, node.Spec.ProviderID)
		}
		return ids, err
	}
	const (
		groups  = "^azure:///subscriptions/" + azuresim.SubscriptionID + "/resourceGroups/"
		compute = "/providers/Microsoft.Compute/"
	)
	Eventually(providerIDs, time.Minute, 100*time.Millisecond).Should(ConsistOf(
		MatchRegexp(groups+"demo"+compute+"virtualMachineScaleSets/uniform/virtualMachines/0$"),
		MatchRegexp(groups+"demo"+compute+"virtualMachines/flexible_[0-9a-f]{8}$"),
		MatchRegexp(groups+"mc_demo_aks_westus2"+compute+
			`virtualMachineScaleSets/aks-system-\d{8}-vmss/virtualMachines/0$`),
	))
	Expect(s.Azure.Delete(group)).To(Succeed())
	Eventually(providerIDs, time.Minute, 100*time.Millisecond).Should(BeEmpty())
})
