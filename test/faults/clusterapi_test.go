package faults_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// clusterAPIInterval is how long Cluster API takes at most to react.
const clusterAPIInterval = 5 * time.Second

type objects []*unstructured.Unstructured

// playClusterAPI does once what Cluster API does for the one cluster: it holds its objects with finalizers, deletes
// what they refer to in order, and looks after the Machines of pools.
func (f *virtualFixture) playClusterAPI() {
	for _, pool := range f.pools {
		Expect(pool.Play(ctx)).To(Succeed())
	}
	all := objects(f.virtual.Objects())
	for _, obj := range all {
		if !strings.HasPrefix(obj.GetAPIVersion(), capi.Group) || belongsToPool(obj) {
			continue
		}
		if obj.GetDeletionTimestamp() != nil {
			f.continueDeletion(obj, all)
		} else if len(obj.GetFinalizers()) == 0 {
			f.Patch(obj.DeepCopy(), "metadata: {finalizers: [%s.%s]}", strings.ToLower(obj.GetKind()), capi.Group)
		}
	}
}

// continueDeletion deletes the first group of an object's dependents that is left, or else lets the object go.
func (f *virtualFixture) continueDeletion(obj *unstructured.Unstructured, all objects) {
	for _, group := range dependentsOf(obj, all) {
		if len(group) > 0 {
			f.removeAll(group.where(func(o *unstructured.Unstructured) bool { return !belongsToPool(o) }))
			return
		}
	}
	f.Patch(obj.DeepCopy(), "metadata: {finalizers: null}")
}

// dependentsOf lists what Cluster API deletes before an object, group by group.
func dependentsOf(obj *unstructured.Unstructured, all objects) []objects {
	switch obj.GetKind() {
	case "Machine":
		return []objects{all.referredToBy(obj, "spec", "infrastructureRef")}
	case "MachinePool":
		return []objects{all.referredToBy(obj, "spec", "template", "spec", "infrastructureRef")}
	}
	return []objects{
		all.where(isWorker),
		all.where(func(o *unstructured.Unstructured) bool { return o.GetKind() == "Machine" }),
		all.referredToBy(obj, "spec", "controlPlaneRef"),
		all.referredToBy(obj, "spec", "infrastructureRef"),
	}
}

func isWorker(obj *unstructured.Unstructured) bool {
	_, controlPlane := obj.GetLabels()[capi.ControlPlaneLabel]
	return obj.GetKind() == "MachinePool" || obj.GetKind() == "Machine" && !controlPlane
}

// belongsToPool reports whether an object stands for an instance of a pool, and so is not the user's.
func belongsToPool(obj *unstructured.Unstructured) bool {
	kind, _, _ := unstructured.NestedString(obj.Object, "spec", "infrastructureRef", "kind")
	return kind == infrav1.AzureMachinePoolMachineKind || obj.GetKind() == infrav1.AzureMachinePoolMachineKind
}

func (all objects) where(matches func(*unstructured.Unstructured) bool) objects {
	return slices.DeleteFunc(slices.Clone(all), func(obj *unstructured.Unstructured) bool { return !matches(obj) })
}

func (all objects) referredToBy(from *unstructured.Unstructured, path ...string) objects {
	ref, _, _ := unstructured.NestedStringMap(from.Object, path...)
	return all.where(func(obj *unstructured.Unstructured) bool {
		return obj.GetKind() == ref["kind"] && obj.GetName() == ref["name"]
	})
}

func (f *virtualFixture) removeAll(all objects) {
	GinkgoHelper()
	for _, obj := range all {
		f.Remove(obj.DeepCopy())
	}
}

// deletion is a way to delete a cluster.
type deletion int

const (
	// inOrder deletes the Cluster, and leaves the rest to Cluster API.
	inOrder deletion = iota
	// atOnce deletes the Cluster and all of its objects, as kubectl does with a manifest.
	atOnce
)

func anyDeletion(random *rand.Rand) deletion { return []deletion{atOnce, inOrder}[random.IntN(2)] }

func (f *virtualFixture) deleteCluster(how deletion) {
	GinkgoHelper()
	f.playClusterAPI() // a Cluster that is only a moment old has no finalizer yet
	f.Remove(f.Owner("Cluster", clusterName))
	if how == atOnce {
		f.removeAll(objects(f.virtual.Objects()).where(func(obj *unstructured.Unstructured) bool {
			return (isInfrastructure(obj) || strings.HasPrefix(obj.GetKind(), "Machine")) && !belongsToPool(obj)
		}))
	}
}

// newPool creates a MachinePool and its AzureMachinePool, named pool-<name>, whose spec gets the given YAML.
func (f *virtualFixture) newPool(name string, replicas int, spec string) *fixture.Pool {
	GinkgoHelper()
	const base = "spec: {location: westus2, template: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux, " +
		"diskSizeGB: 30}}}"
	name = "pool-" + name
	owner := f.OwningMachinePool(name, replicas)
	obj := f.Object(infrav1.GroupVersion.String(), infrav1.AzureMachinePoolKind, name, owner, base, fixture.Spec(spec))
	fixture.Create(f.Fixture, obj)
	pool := f.ExistingPool(name, owner)
	f.pools = append(f.pools, pool)
	return pool
}

// newWorker creates a machine of a MachineDeployment, so that it has an availability set where there are no zones.
func (f *virtualFixture) newWorker(name, spec string) *infrav1.AzureMachine {
	GinkgoHelper()
	const label = "metadata: {labels: {" + capi.DeploymentNameLabel + ": workers}}"
	return f.AzureMachine(name, f.OwningMachine(name, label), label, fixture.Spec(spec))
}
