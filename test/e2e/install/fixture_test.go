package install_test

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// site is a namespace and a subscription.
type site struct {
	namespace, subscription string
	ctl                     clusterctl
}

// newSite has the release's identity in it.
func newSite(ctx context.Context, m management, ctl clusterctl, variables ...string) site {
	GinkgoHelper()
	s := site{namespace: must(m.NewNamespace(ctx, "team")), subscription: string(uuid.NewUUID())}
	s.ctl = ctl.on(m).with(
		"NAMESPACE="+s.namespace, "AZURE_SUBSCRIPTION_ID="+s.subscription, "AZURE_LOCATION=westus2",
		"AZURE_TENANT_ID="+azuresim.TenantID, "AZURE_CLIENT_ID="+azuresim.ClientID,
		"AZURE_CLIENT_SECRET_B64="+base64.StdEncoding.EncodeToString([]byte(stack.ClientSecret)),
	).with(variables...)
	Expect(m.Apply(ctx, s.fill(ctx, "identity.yaml")...)).To(Succeed())
	return s
}

// startWorkload starts one API server for the sites' AKS clusters and for their kubeadm clusters named demo, to spare the machine.
func startWorkload(ctx context.Context, m management, first, second site) {
	GinkgoHelper()
	config := must(m.StartWorkload(ctx, client.ObjectKey{Namespace: first.namespace, Name: "demo"}, "")).Config
	m.Azure.SetAPIServer("", azuresim.APIServer{URL: config.Host, CA: config.CAData, ClientCertificate: config.CertData, ClientKey: config.KeyData})
	kubeconfig := must(m.Clientset.CoreV1().Secrets(first.namespace).Get(ctx, "demo-kubeconfig", metav1.GetOptions{}))
	kubeconfig.ObjectMeta = metav1.ObjectMeta{Namespace: second.namespace, Name: kubeconfig.Name, Labels: kubeconfig.Labels}
	Expect(m.Client.Create(ctx, kubeconfig)).To(Succeed())
}

// fill fills in the variables of one of the release's files.
func (s site) fill(ctx context.Context, file string) env.Objects {
	GinkgoHelper()
	return parse(s.ctl.run(ctx, "generate", "yaml", "--from", filepath.Join(release, file)))
}

// generate makes a cluster with one worker from a flavor, of which "" is the default.
func (s site) generate(ctx context.Context, name, flavor string) (string, error) {
	return s.ctl.run(ctx, "generate", "cluster", name, "--flavor="+flavor, "--target-namespace="+s.namespace,
		"--kubernetes-version=v1.34.1", "--worker-machine-count=1")
}

// expectRunning waits until every cluster and machine of the site is up, and the provider's objects are ready.
func (s site) expectRunning(ctx context.Context, m management, machines int) {
	GinkgoHelper()
	Eventually(ctx, m.states(s.namespace, "Machine")).Should(And(HaveLen(machines), HaveEach("Running")))
	Eventually(ctx, m.states(s.namespace, "Cluster")).Should(HaveEach("Provisioned"))
	Eventually(ctx, m.states(s.namespace, activeKinds()...)).Should(HaveEach("Ready"))
}

// activeKinds are the provider's kinds but for the templates.
var activeKinds = sync.OnceValue(func() []string {
	var kinds []string
	for _, crd := range must(env.OwnCRDs()) {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	return slices.DeleteFunc(kinds, func(kind string) bool { return strings.HasSuffix(kind, "Template") })
})

// releasedFlavors are those that the release has a template for.
func releasedFlavors() (flavors []string) {
	GinkgoHelper()
	for _, file := range must(os.ReadDir(release)) {
		if rest, ok := strings.CutPrefix(file.Name(), "cluster-template"); ok {
			flavors = append(flavors, strings.TrimPrefix(strings.TrimSuffix(rest, ".yaml"), "-"))
		}
	}
	return flavors
}
