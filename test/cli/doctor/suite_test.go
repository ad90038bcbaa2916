// Package doctor_test runs the built tool against a real API server. There is no kubelet, so specs write the
// status of pods, and a proxy in front of the server relays to a manager what the server would relay to a pod.
package doctor_test

import (
	"context"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func TestDoctor(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(env.Timeout)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	RunSpecs(t, "Doctor")
}

// planted is in every Secret, and must be in no output.
const planted = "planted-7c1e"

var (
	ctx    = context.Background()
	server *env.Server
	// reportWithoutCRDs is what the doctor said before there was any CRD.
	reportWithoutCRDs doctor.Report

	// Each spec has a namespace, and an administrator who goes through the proxy.
	namespace string
	proxy     *faultproxy.Proxy
	admin     env.User
)

var _ = BeforeSuite(func() {
	// With this flag a webhook's Service is reached by its endpoints, so one without any is never dialled.
	server = fixture.Must(env.Start(ctx, "--enable-aggregator-routing=true"))
	DeferCleanup(server.Stop)
	reportWithoutCRDs = examineAs(server.User)

	own := fixture.OwnCRDs()
	Expect(server.InstallCRDs(ctx,
		own.Only("AzureClusterIdentity", "AzureCluster", "AzureMachineTemplate", "AzureMachinePool",
			"AzureASOManagedCluster"),
		// One write then makes a machine with its status, and a spec makes a thousand.
		own.Only("AzureMachine").Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
			crd.Spec.Versions[0].Subresources = nil
		}),
		fixture.Must(env.ClusterAPICRDs()).Only("Cluster", "Machine", "MachinePool").Serving("v1beta2"),
	)).To(Succeed())
})

var _ = BeforeEach(func() {
	namespace = fixture.Must(server.NewNamespace(ctx, "spec"))
	proxy = fixture.Must(faultproxy.Start(server.Config))
	DeferCleanup(proxy.Close)
	admin = userOf(proxy.Config)
})

var _ = AfterEach(func() {
	Expect(proxy.Requests(func(r faultproxy.Request) bool {
		return !slices.Contains([]string{"discover", "get", "list"}, r.Verb) && r.Resource != "subjectaccessreviews"
	})).To(BeEmpty(), "the tool only reads")
	Expect(proxy.Requests(func(r faultproxy.Request) bool { return r.Verb == "list" && !r.Query.Has("limit") })).
		To(BeEmpty(), "lists are paged")
})
