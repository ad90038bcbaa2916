package faults_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = It("removes a label that left a pool's spec while its cluster was being created", func() {
	f := newFixture(azuresim.Options{OperationDuration: time.Minute})
	f.newManagedCluster("")
	pool := f.ManagedPool("system", "System", "spec: {nodeLabels: {a: b}}")
	Expect(f.virtual.RunUntil(patience, func() bool { return f.Azure.Get(f.AKS()) != nil })).To(BeTrue())

	f.Patch(pool, "spec: {nodeLabels: null}")
	f.settle()

	creation := f.Azure.Writes("").Matching(azuresim.Match{Type: azuresim.ManagedClusters})[0]
	Expect(creation.Body.At("properties.agentPoolProfiles.0.nodeLabels")).To(HaveKey("a"))
	Expect(f.Azure.Get(f.AgentPool("system")).At("properties.nodeLabels.a")).To(BeNil())
})

var _ = It("removes a label that left a pool's manifest while its cluster was being created", func() {
	f := newFixture(azuresim.Options{OperationDuration: time.Minute})
	f.ASOCredential("aso-credential")
	owner := f.ASOOwner()
	f.ASOCluster(owner, fixture.Resources(f.GroupManifest("")))
	f.ASOControlPlane(owner, fixture.Resources(f.AKSManifest("")))
	pool := f.ASOPool("system", fixture.Resources(f.PoolManifest("system", "System", "nodeLabels: {a: b}")))
	Expect(f.virtual.RunUntil(patience, func() bool { return f.Azure.Get(f.AKS()) != nil })).To(BeTrue())

	f.SetResources(pool, f.PoolManifest("system", "System", "nodeLabels: {c: d}"))
	f.settle()

	creation := f.Azure.Writes("").Matching(azuresim.Match{Type: azuresim.ManagedClusters})[0]
	Expect(creation.Body.At("properties.agentPoolProfiles.0.nodeLabels")).To(HaveKey("a"))
	Expect(f.Azure.Get(f.AgentPool("system")).At("properties.nodeLabels")).To(And(HaveKey("c"), Not(HaveKey("a"))))
})
