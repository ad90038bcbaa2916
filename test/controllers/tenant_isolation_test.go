package controllers_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Among tenants", func() {
	// addEveryKind adds to a fixture with a cluster what makes each controller ask Azure.
	addEveryKind := func(in *fixture.Fixture, suffix string) []conditions.Object {
		GinkgoHelper()
		identity := in.ID(azuresim.UserAssignedIdentities, "nodes")
		seed(azuresim.Resource{"id": identity})
		objects := []conditions.Object{
			in.Worker("machine"+suffix,
				"{identity: UserAssigned, userAssignedIdentities: [{providerID: 'azure://"+identity+"'}]}"),
			in.Pool("pool"+suffix, 1, "").AzureMachinePool,
		}
		defer func(name string) { in.Name = name }(in.Name)
		in.Name = "plain" + suffix
		objects = append(objects, in.Cluster(""))

		in.Name = "managed" + suffix
		owner := in.ManagedOwner()
		in.ManagedCluster(owner)
		in.ManagedPool("system", infrav1.PoolModeSystem)
		objects = append(objects, in.ManagedControlPlane(owner))

		in.Name = "aso" + suffix
		owner = in.ASOOwner()
		in.ASOPool("system", fixture.Resources(in.PoolManifest("system", "System", "")))
		return append(objects,
			in.ASOCluster(owner, fixture.Resources(in.GroupManifest(""))),
			in.ASOControlPlane(owner, fixture.Resources(in.AKSManifest(""))))
	}

	It("every kind is built while Azure and Entra hang for others, who say what they wait for", onServer, func() {
		usual := s.Options
		s.WhileStopped(func() { s.SetWorkers(1) })
		DeferCleanup(s.WhileStopped, func() { s.Options = usual })
		other := s.NewFixture()
		for _, in := range []*fixture.Fixture{s, other} {
			in.ASOCredential("aso-credential")
			in.ExpectReady(in.Cluster(""))
		}

		By("Azure not answering in one subscription")
		hang := azure.Hang(requests("", ""))
		stuck := append(addEveryKind(s, "1"), addEveryKind(s, "2")...)

		By("Entra not answering a stranger who names the other's subscription")
		const strangerID = "99999999-9999-9999-9999-999999999999"
		DeferCleanup(azure.Hang(azuresim.Match{Type: azuresim.Tokens, ClientID: strangerID}).Lift)
		stranger := s.NewFixture()
		stranger.Patch(stranger.Identity, "spec: {clientID: %s}", strangerID)
		stranger.Name = "stranger"
		intruder := stranger.Cluster("subscriptionID: " + other.Subscription)

		other.ExpectReady(addEveryKind(other, "")...)
		config := client.ObjectKey{Namespace: other.Namespace, Name: "machine-azure-json"}
		Eventually(func() error { return other.Client.Get(ctx, config, &corev1.Secret{}) }).Should(Succeed())
		stranger.ExpectUnready(intruder, infrav1.AzureUnavailableReason)
		for _, obj := range stuck {
			s.ExpectUnready(obj, infrav1.AzureUnavailableReason, "waiting for Azure or Entra to answer")
		}

		hang.Lift()
		s.ExpectReady(stuck...)
	})

	It("a list without end, a request limit and a panic each fail one object, which says so", func() {
		s.AllowErrors("capaz has a bug")
		s.ExpectReady(s.Cluster(""))
		link := "https://management.azure.com" + s.ID(azuresim.ScaleSets,
			"pool") + "/virtualMachines?api-version=2025-04-01"
		endless := azure.Garble(azuresim.Match{Scope: s.Subscription, Method: http.MethodGet, Name: "virtualMachines"},
			`{"value":[],"nextLink":"`+link+`"}`)
		bug := azure.Before(azuresim.Match{ID: s.ID(azuresim.NetworkInterfaces, "broken-nic")},
			func(azuresim.Request) { panic("a bug") })
		pool := s.Pool("pool", 1, "").AzureMachinePool
		broken := s.Worker("broken", "")
		s.ExpectUnready(pool, infrav1.AzureUnavailableReason, "EndlessList", "circle")
		s.ExpectUnready(broken, infrav1.FailedReason, "capaz has a bug")

		s.Name = "limited"
		azure.Refuse(azuresim.Match{ID: s.AKS()},
			azuresim.Error{Status: 429, Code: "Throttled", RetryAfter: time.Hour, Unwrapped: true})
		s.ExpectUnready(s.ManagedControlPlane(s.ManagedOwner()), infrav1.ThrottledReason, "this resource")

		s.Name = "demo"
		s.Touch(pool)
		s.ExpectReady(s.Worker("sound", ""))
		Expect(endless.Hits()).To(Equal(2))
		bug.Lift()
		s.ExpectReady(broken)

		// The pauses would outlast the fixture's deletion.
		s.WhileStopped(func() { azure.LiftFaults(s.Subscription) })
	})
})
