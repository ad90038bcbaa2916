package e2e_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A manager in a cluster that lacks CRDs", func() {
	const managedControlPlanes = "azuremanagedcontrolplanes.infrastructure.cluster.x-k8s.io"

	It("is ready and quiet, and takes up each kind as it comes", func(ctx SpecContext) {
		capz := must(env.CAPZCRDs(shared.Path("capz", "crds")))
		s := bareStack(ctx)
		m := must(s.StartManager(ctx, process.Electing(stack.Namespace)...))
		stateOf := func(crd string) func(context.Context) (gate.State, error) {
			return func(ctx context.Context) (gate.State, error) {
				status, err := m.Status(ctx)
				return status.Kind(crd).State, err
			}
		}
		expectReadyAndQuiet := func() {
			GinkgoHelper()
			Consistently(ctx, m.Errors).WithTimeout(2 * time.Second).Should(BeEmpty())
			Expect(env.Get(ctx, m.ProbeURL("/readyz"))).To(Equal("ok"))
		}

		By("waiting, with no CRD at all")
		Eventually(ctx, m.Status).Should(And(
			HaveField("Leading", true),
			HaveField("Kinds", HaveEach(HaveField("State", gate.Absent))),
			HaveField("Controllers", HaveEach(HaveField("State", gate.Waiting))),
		))
		expectReadyAndQuiet()

		By("running, with only the self-managed CRDs")
		Expect(s.InstallCRDs(ctx, must(env.OwnCRDs()).Only(selfManagedKinds...))).To(Succeed())
		Eventually(ctx, m.Status).Should(HaveField("Controllers", ContainElements(
			And(HaveField("Name", "azurecluster"), HaveField("State", gate.Running)),
			And(HaveField("Name", "azuremachine"), HaveField("State", gate.Running)),
			And(HaveField("Name", "azureclusteridentity"), HaveField("State", gate.Running)),
			And(HaveField("Name", "azuremanagedcontrolplane"), HaveField("State", gate.Waiting)),
		)))
		Expect(stateOf(managedControlPlanes)(ctx)).To(Equal(gate.Absent))
		expectReadyAndQuiet()

		By("watching AzureManagedControlPlanes once their CRD is added")
		Expect(s.InstallCRDs(ctx, capz.Only("AzureManagedControlPlane"))).To(Succeed())
		Eventually(ctx, stateOf(managedControlPlanes)).Should(Equal(gate.Ready))

		By("holding an identity for as long as one of them uses it")
		objects := must(env.ParseObjects([]byte(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {namespace: default, name: aks}
spec:
  version: v1.34.1
  location: westus2
  resourceGroupName: aks
  identityRef: {kind: AzureClusterIdentity, name: aks}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {namespace: default, name: aks}
spec:
  type: WorkloadIdentity
  clientID: 88888888-2222-3333-4444-555555555555
  tenantID: 99999999-2222-3333-4444-555555555555
  allowedNamespaces: {}
`)))
		controlPlane, identity := objects[0], objects[1]
		Expect(s.Apply(ctx, objects...)).To(Succeed())
		Eventually(ctx, s.Objects).WithArguments("default", "AzureClusterIdentity").
			Should(ConsistOf(HaveField("GetFinalizers()", Not(BeEmpty()))))
		Expect(s.Delete(ctx, identity, controlPlane)).To(Succeed())
		Eventually(ctx, s.States("default")).Should(BeEmpty())

		Expect(m.Exited()).NotTo(BeClosed())
		expectReadyAndQuiet()
		Expect(s.Azure.Requests("")).To(BeEmpty())
	})
})
