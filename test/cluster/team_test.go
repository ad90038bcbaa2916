package cluster_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// team is a namespace and a subscription.
type team struct{ namespace, subscription string }

// newTeam returns a team whose namespace is deleted after the calling container or spec.
func newTeam(ctx context.Context) team {
	GinkgoHelper()
	t := team{must(cluster.NewNamespace(ctx, "team")), string(uuid.NewUUID())}
	afterwards(t.deleteNamespace)
	return t
}

func (t team) deleteNamespace(ctx context.Context) {
	GinkgoHelper()
	kubectl(ctx, "delete", "namespace", t.namespace, "--ignore-not-found", "--timeout", env.Timeout.String())
}

// examples reads files of a source's folder examples, and fills in what a user would.
func (t team) examples(from source, names ...string) (objects env.Objects) {
	GinkgoHelper()
	fill := strings.NewReplacer(
		"namespace: default", "namespace: "+t.namespace, "[default]", "["+t.namespace+"]",
		azuresim.SubscriptionID, t.subscription, "replace-with-the-client-secret", stack.ClientSecret)
	for _, name := range names {
		manifest := must(os.ReadFile(filepath.Join(from.folder, "examples", name+".yaml")))
		objects = append(objects, t.parse(fill.Replace(string(manifest)))...)
	}
	return objects
}

// plain is a cluster with machines that need no bootstrap provider and no Nodes.
func (t team) plain(machines int) env.Objects {
	GinkgoHelper()
	return slices.Concat(t.parse(stack.PlainCluster(t.subscription)), t.machines("plain", machines))
}

// machines are more machines for the plain cluster.
func (t team) machines(prefix string, count int) (objects env.Objects) {
	GinkgoHelper()
	for i := range count {
		objects = append(objects, t.parse(stack.PlainMachine(fmt.Sprintf("%s-%d", prefix, i), stack.FromSecret))...)
	}
	return objects
}

func (t team) parse(manifest string) env.Objects {
	GinkgoHelper()
	return must(env.ParseObjects([]byte(manifest))).In(t.namespace)
}

// apply tries again, since a webhook that is ready may not have an endpoint yet.
func (t team) apply(ctx context.Context, objects env.Objects) {
	GinkgoHelper()
	Eventually(ctx, func() error { return cluster.Apply(ctx, objects...) }).Should(Succeed())
}

func (t team) states(kinds ...string) func(context.Context) (map[string]string, error) {
	return cluster.States(t.namespace, kinds...)
}

// expectReady waits until the team has this many AzureMachines, and they and all its clusters and pools are ready.
func (t team) expectReady(ctx context.Context, machines int) {
	GinkgoHelper()
	Eventually(ctx, t.states("AzureMachine")).Should(And(HaveLen(machines), HaveEach("Ready")))
	Eventually(ctx, t.states("AzureCluster", "AzureMachinePool", "AzureManagedControlPlane", "AzureManagedMachinePool",
		"AzureASOManagedCluster", "AzureASOManagedControlPlane", "AzureASOManagedMachinePool")).
		Should(HaveEach("Ready"))
	Expect(t.inAzure(azuresim.VirtualMachines)).To(HaveLen(machines))
}

// deleteClusters deletes every Cluster, and expects Azure to have nothing left.
func (t team) deleteClusters(ctx context.Context) {
	GinkgoHelper()
	kubectl(ctx, "delete", "clusters", "--all", "--namespace", t.namespace, "--timeout", env.Timeout.String())
	Expect(t.inAzure()).To(BeEmpty())
}

// buildAndDelete takes a plain cluster through its life, and then removes its identity.
func (t team) buildAndDelete(ctx context.Context) {
	GinkgoHelper()
	t.apply(ctx, t.plain(1))
	t.expectReady(ctx, 1)
	t.deleteClusters(ctx)
	kubectl(ctx, "delete", "azureclusteridentities", "--all", "--namespace", t.namespace)
}

func (t team) inAzure(types ...azuresim.Type) []azuresim.Resource {
	return cluster.Azure.List(t.subscription, types...)
}

func (t team) writes() azuresim.Log { return cluster.Azure.Writes(t.subscription) }
