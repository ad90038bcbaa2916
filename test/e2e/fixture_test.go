package e2e_test

import (
	"context"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/workload"
)

// site is a spec's part of a stack: a namespace and a subscription.
type site struct {
	*stack.Stack
	namespace, subscription string
}

// newSite returns an empty site in the shared stack.
func newSite(ctx context.Context) site {
	GinkgoHelper()
	s := sharedStack(ctx).Stack
	return siteAt(s, must(s.NewNamespace(ctx, "e2e")), string(uuid.NewUUID()))
}

func siteAt(s *stack.Stack, namespace, subscription string) site {
	DeferCleanup(inspect, s, namespace, subscription)
	return site{s, namespace, subscription}
}

// load reads a manifest that is written for the namespace "default" and for
// azuresim.SubscriptionID, and moves it to the site. Edits are pairs of old and new text.
func (s site) load(path string, edits ...string) env.Objects {
	GinkgoHelper()
	edits = append(edits, "namespace: default", "namespace: "+s.namespace, azuresim.SubscriptionID, s.subscription)
	manifest := strings.NewReplacer(edits...).Replace(string(must(os.ReadFile(path))))
	return must(env.ParseObjects([]byte(manifest)))
}

// startWorkload runs the nodes of the named Cluster until the spec ends. Call it before creating the Cluster.
func (s site) startWorkload(ctx context.Context, cluster string) *workload.Cluster {
	GinkgoHelper()
	w := must(s.StartWorkload(ctx, client.ObjectKey{Namespace: s.namespace, Name: cluster}, s.subscription))
	DeferCleanup(w.Stop)
	return w
}

// states returns a function, for Eventually, that gives the stack.State of the
// site's objects by Kind/name: all of them, or those of the given kinds.
func (s site) states(kinds ...string) func(context.Context) (map[string]string, error) {
	return func(ctx context.Context) (map[string]string, error) {
		objects, err := s.Objects(ctx, s.namespace, kinds...)
		states := map[string]string{}
		for _, object := range objects {
			states[stack.Name(object)] = stack.State(object)
		}
		return states, err
	}
}

// expectRunning waits until the site's cluster is provisioned and has this many machines, all running.
func (s site) expectRunning(ctx context.Context, machines int) {
	GinkgoHelper()
	Eventually(ctx, s.states("AzureCluster")).Should(ConsistOf("Ready"))
	Eventually(ctx, s.states("Cluster")).Should(ConsistOf("Provisioned"))
	Eventually(ctx, s.states("AzureMachine")).Should(And(HaveLen(machines), HaveEach("Ready")))
	Eventually(ctx, s.states("Machine")).Should(And(HaveLen(machines), HaveEach("Running")))
	Expect(s.Leaks(ctx)).To(BeEmpty())
}

// deleteCluster deletes the Cluster among objects, and waits until it has gone.
func (s site) deleteCluster(ctx context.Context, objects env.Objects) {
	GinkgoHelper()
	cluster := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetKind() == "Cluster" })
	Expect(s.Delete(ctx, objects[cluster])).To(Succeed())
	Eventually(ctx, s.states("Cluster")).Should(BeEmpty())
}
