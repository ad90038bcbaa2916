package e2e_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/workload"
)

// fixture is one spec's namespace and subscription in a stack.
type fixture struct {
	*stack.Stack
	namespace, subscription string
}

// newFixture returns an empty fixture in the suite's stack.
func newFixture(ctx context.Context) fixture {
	GinkgoHelper()
	return newFixtureIn(ctx, sharedSuite(ctx).Stack)
}

// newFixtureIn returns an empty fixture in the given stack.
func newFixtureIn(ctx context.Context, s *stack.Stack) fixture {
	GinkgoHelper()
	return fixtureAt(s, must(s.NewNamespace(ctx, "e2e")), string(uuid.NewUUID()))
}

// fixtureAt returns the fixture of a namespace that exists.
func fixtureAt(s *stack.Stack, namespace, subscription string) fixture {
	DeferCleanup(checkInvariants, s, namespace, subscription)
	return fixture{Stack: s, namespace: namespace, subscription: subscription}
}

// load reads a manifest that is written for the namespace "default" and for azuresim.SubscriptionID, and moves it to
// the fixture. Edits are pairs of old and new text.
func (f fixture) load(path string, edits ...string) env.Objects {
	GinkgoHelper()
	edits = append(edits, "namespace: default", "namespace: "+f.namespace, azuresim.SubscriptionID, f.subscription)
	manifest := strings.NewReplacer(edits...).Replace(string(must(os.ReadFile(path))))
	return must(env.ParseObjects([]byte(manifest)))
}

// template loads one of CAPZ's templates.
func (f fixture) template(name string, edits ...string) env.Objects {
	GinkgoHelper()
	return f.load(shared.Path("capz", "templates", name+".yaml"), edits...)
}

// example loads a file of the folder examples, and fills in what a user would.
func (f fixture) example(name string, edits ...string) env.Objects {
	GinkgoHelper()
	edits = append(edits, "[default]", "["+f.namespace+"]", "replace-with-the-client-secret", stack.ClientSecret)
	return f.load(repo.Path("examples", name+".yaml"), edits...)
}

// parse reads a manifest into the fixture's namespace. The arguments are those of fmt.Sprintf.
func (f fixture) parse(format string, args ...any) env.Objects {
	GinkgoHelper()
	return must(env.ParseObjects(fmt.Appendf(nil, format, args...))).In(f.namespace)
}

// seedNodeIdentity creates the managed identity that CAPZ's templates give to their VMs.
func (f fixture) seedNodeIdentity() {
	GinkgoHelper()
	group := azuresim.GroupID(f.subscription, "capz-ci")
	identity := azuresim.UserAssignedIdentities.ID(group, "cloud-provider-user-identity")
	Expect(f.Azure.Seed(azuresim.Resource{"id": identity})).To(Succeed())
}

// startWorkload runs the nodes of the named Cluster until the spec ends. Call it before creating the Cluster.
func (f fixture) startWorkload(ctx context.Context, cluster string) *workload.Cluster {
	GinkgoHelper()
	w := must(f.StartWorkload(ctx, client.ObjectKey{Namespace: f.namespace, Name: cluster}, f.subscription))
	DeferCleanup(w.Stop)
	return w
}

// states is stack.States for the fixture's namespace.
func (f fixture) states(kinds ...string) func(context.Context) (map[string]string, error) {
	return f.States(f.namespace, kinds...)
}

// expectRunning waits until the fixture's cluster is provisioned and has this many machines, all running.
func (f fixture) expectRunning(ctx context.Context, machines int) {
	GinkgoHelper()
	Eventually(ctx, f.states("AzureCluster")).Should(ConsistOf("Ready"))
	Eventually(ctx, f.states("Cluster")).Should(ConsistOf("Provisioned"))
	Eventually(ctx, f.states("AzureMachine")).Should(And(HaveLen(machines), HaveEach("Ready")))
	Eventually(ctx, f.states("Machine")).Should(And(HaveLen(machines), HaveEach("Running")))
	Expect(f.Leaks(ctx)).To(BeEmpty())
}

// deleteCluster deletes the Cluster among the objects, and waits until it has gone.
func (f fixture) deleteCluster(ctx context.Context, objects env.Objects) {
	GinkgoHelper()
	Expect(f.Delete(ctx, objects.OfKind("Cluster")...)).To(Succeed())
	Eventually(ctx, f.states("Cluster")).Should(BeEmpty())
}

// kubectlApply runs the real kubectl, which applies client-side unless the flags say otherwise.
func kubectlApply(ctx context.Context, s *stack.Stack, objects env.Objects, flags ...string) {
	GinkgoHelper()
	var manifest bytes.Buffer
	for _, object := range objects {
		manifest.Write(must(object.MarshalJSON()))
	}
	args := []string{
		"apply", "--filename=-", "--kubeconfig=" + s.Kubeconfig, "--cache-dir=" + filepath.Join(s.Dir, "kubectl"),
		// With these two, the API server need not build its OpenAPI documents.
		"--validate=false", "--openapi-patch=false",
	}
	kubectl := exec.CommandContext(ctx, must(env.Asset("kubectl")), append(args, flags...)...)
	kubectl.Stdin = &manifest
	output, err := kubectl.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}
