package faults_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// expectAzureToHold compares Azure with what an undisturbed run made, and sees that every spec is applied in full.
func (f *virtualFixture) expectAzureToHold(want azureState) {
	GinkgoHelper()
	Expect(f.azureState().differencesFrom(want)).To(BeEmpty(), f.String)
	for _, obj := range f.infrastructure() {
		Expect(conditionOf(obj, infrav1.SpecAppliedCondition)).
			NotTo(HaveKeyWithValue("status", "False"), stack.Name(obj))
	}
	for _, pool := range f.pools {
		f.expectInstancesToMatch(pool)
	}
}

// expectInstancesToMatch checks what azureState leaves out of a pool.
func (f *virtualFixture) expectInstancesToMatch(pool *fixture.Pool) {
	GinkgoHelper()
	template := fixture.Fresh(f.Fixture, pool.AzureMachinePool).Spec.Template
	replicas := azuresim.Resource(fixture.Fresh(f.Fixture, pool.Owner).Object).At("spec.replicas")
	Expect(len(pool.Instances())).To(BeEquivalentTo(replicas), f.String)
	for _, instance := range pool.Instances() {
		vm := f.Azure.Get(instance.ID)
		Expect(vm.At("properties.hardwareProfile.vmSize")).To(Equal(template.VMSize), instance.ID)
		Expect(vm.At("properties.storageProfile.osDisk.diskSizeGB")).
			To(BeEquivalentTo(*template.OSDisk.DiskSizeGB), instance.ID)
	}
	members := objects(f.infrastructure()).where(func(obj *unstructured.Unstructured) bool {
		return belongsToPool(obj) && obj.GetLabels()[capi.PoolNameLabel] == pool.Name
	})
	Expect(len(members)).To(BeEquivalentTo(replicas), f.String)
}

// expectNothingMadeTwice holds while nothing has been deleted.
func (f *virtualFixture) expectNothingMadeTwice() {
	GinkgoHelper()
	for id := range f.Azure.Snapshot("") {
		Expect(f.Azure.Created(id)).To(BeNumerically("<=", 1), id)
		Expect(f.Azure.Deleted(id)).To(BeZero(), id)
	}
}

// expectRest sees that neither a resync nor a restart leads to a write, in Azure or in a record.
func (f *virtualFixture) expectRest() {
	GinkgoHelper()
	records := f.records()
	writes := len(f.Azure.Writes(""))
	f.runFor(syncPeriod)
	f.virtual.Start()
	f.settle()
	Expect(f.Azure.Writes("")[writes:]).To(BeEmpty())
	Expect(f.records()).To(BeComparableTo(records))
}

// expectTracelessDeletion deletes the cluster, and sees Azure as it was before.
func (f *virtualFixture) expectTracelessDeletion(how deletion, before azuresim.Snapshot) {
	GinkgoHelper()
	writes := len(f.Azure.Writes(""))
	wasSettled := f.settled()
	f.deleteCluster(how)
	// An object may go on building until its own deletion begins.
	mayBuild := !wasSettled && len(objects(f.infrastructure()).where(awaitsDeletion)) > 0

	f.settle()
	f.runFor(syncPeriod)
	Expect(f.infrastructure()).To(BeEmpty())
	Expect(f.Azure.Snapshot("").Diff(before)).To(BeEmpty(), f.String)
	if !mayBuild {
		Expect(f.Azure.Writes("")[writes:].Matching(azuresim.Match{Method: http.MethodPut})).To(BeEmpty())
	}
}

func awaitsDeletion(obj *unstructured.Unstructured) bool {
	return obj.GetDeletionTimestamp() == nil && !belongsToPool(obj)
}

// expectUnwritten sees that no request tried to change what others had in Azure.
func (f *virtualFixture) expectUnwritten(theirs azuresim.Snapshot) {
	GinkgoHelper()
	writes := f.Azure.Writes("")
	for id := range theirs {
		Expect(writes.Matching(azuresim.Match{ID: id})).To(BeEmpty())
	}
}
