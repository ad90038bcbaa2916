package controllers_test

import (
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A password", func() {
	const extension = "vmExtensions: [{name: join, publisher: example, version: '1.0', protectedSettings: " +
		"{password: %s}}]"
	hashesOf := func(obj client.Object, id string) []string {
		entry := fixture.Must(record.Read(fixture.Fresh(s, obj))).Entry(arm.ID(id))
		return []string{entry.Sent, entry.WriteOnly}
	}
	// replaceKey waits until the object has a new key, so that all else about it is as before.
	replaceKey := func(obj client.Object) {
		key := secretNamed("demo-capaz-key")
		Expect(key.OwnerReferences).To(ConsistOf(HaveField("Kind", "Cluster")), "a move would leave it behind")
		s.Remove(key)
		Eventually(func() error { return s.Client.Get(ctx, client.ObjectKeyFromObject(key), key) }).Should(Succeed())
		s.Resync(obj)
	}

	It("in a protected setting leaves no hash that can be computed without the cluster's key", func() {
		s.Cluster("")
		machine := s.Worker("demo-0", fmt.Sprintf(extension, "hunter2"))
		s.ExpectReady(machine)
		id := azuresim.VMExtensions.ID(s.ID(azuresim.VirtualMachines, "demo-0"), "join")
		writes := sent(azuresim.Match{Scope: s.Subscription, ID: id, Method: http.MethodPut})
		s.RestartControllers()
		s.ExpectRest(machine)
		before := hashesOf(machine, id)

		replaceKey(machine)
		Eventually(writes).Should(HaveLen(1), "the password may have changed while the key was gone")
		s.ExpectReady(machine)
		Expect(hashesOf(machine, id)).To(HaveEach(Not(BeElementOf(append(before, "")))))

		s.Patch(machine, "spec: {"+extension+"}", "hunter3")
		Eventually(writes).Should(HaveLen(2))
	})

	It("in a pool leaves none either, and a new key replaces no instance", Label("pools"), func() {
		pool := runningPool(1, "template: {"+fmt.Sprintf(extension, "hunter2")+"}")
		revision := inAzure(pool.ScaleSet, "tags.capaz_model")
		instances := pool.InstanceIDs()
		before := revision()

		replaceKey(pool.AzureMachinePool)
		Eventually(revision).ShouldNot(Equal(before))
		expectPoolReady(pool, 1)
		Expect(pool.InstanceIDs()).To(Equal(instances))
	})

	It("in an input leaves none either", Label("aso"), func() {
		input := s.Secret("windows", "password", "hunter2")
		a := runningASO(asoManifests{plane: []string{
			s.AKSManifest("windowsProfile: {adminUsername: admin, adminPassword: {name: windows, key: password}}"),
		}})
		before := hashesOf(a.plane, s.AKS())
		writes := sent(azuresim.Match{Scope: s.Subscription, ID: s.AKS(), Method: http.MethodPut})

		replaceKey(a.plane)
		Eventually(writes).Should(HaveLen(1))
		a.expectReady()
		Expect(hashesOf(a.plane, s.AKS())).To(HaveEach(Not(BeElementOf(append(before, "")))))

		s.Patch(input, "stringData: {password: hunter3}")
		Eventually(writes).Should(HaveLen(2))
	})
})
