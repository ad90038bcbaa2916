package takeover_test

import (
	"cmp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

const (
	asoFinalizer   = "serviceoperator.azure.com/finalizer"
	storageVersion = "v1storage"
)

type asoKind struct {
	name, group string
	// owner is the kind that spec.owner.name names.
	owner    string
	inAzure  azuresim.Type
	versions []string
}

// asoKinds has owners before their dependents.
var asoKinds = []asoKind{
	{"ResourceGroup", "resources", "", azuresim.ResourceGroups, []string{"v1api20200601"}},
	{"VirtualNetwork", "network", "ResourceGroup", azuresim.VirtualNetworks, []string{"v1api20201101"}},
	{"VirtualNetworksSubnet", "network", "VirtualNetwork", azuresim.Subnets, []string{"v1api20201101"}},
	{"NatGateway", "network", "ResourceGroup", azuresim.NATGateways, []string{"v1api20220701"}},
	{"PrivateEndpoint", "network", "ResourceGroup", azuresim.PrivateEndpoints, []string{"v1api20220701"}},
	{
		"ManagedCluster",
		"containerservice",
		"ResourceGroup",
		azuresim.ManagedClusters,
		[]string{"v1api20240901", "v1api20250801"},
	},
	{
		"ManagedClustersAgentPool",
		"containerservice",
		"ManagedCluster",
		azuresim.AgentPools,
		[]string{"v1api20240901", "v1api20250801"},
	},
	{"FleetsMember", "containerservice", "", azuresim.FleetMembers, []string{"v1api20250301"}},
}

func asoKindNamed(name string) asoKind {
	return asoKinds[slices.IndexFunc(asoKinds, func(k asoKind) bool { return k.name == name })]
}

func (k asoKind) stored() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.group + ".azure.com", Version: storageVersion, Kind: k.name}
}

func asoCRDs() (crds env.CRDs) {
	for _, k := range asoKinds {
		versions := append([]string{storageVersion}, k.versions...)
		crds = append(crds, env.SchemalessCRD(k.stored().Group, k.name, versions...)...)
	}
	return crds.Edited(conversion.Converts)
}

func asoObjects() (all env.Objects) {
	GinkgoHelper()
	for _, k := range asoKinds {
		all = append(all, list(k.stored())...)
	}
	return all
}

// playASO shows what is in Azure, and deletes it along with its object unless the policy forbids that.
// It also collects the objects whose owners have gone, which the stack's collector does not follow.
func playASO() {
	GinkgoHelper()
	if !asoRuns.Load() {
		return
	}
	var living env.Objects
	for _, o := range asoObjects() {
		lost := func(ref metav1.OwnerReference) bool {
			if strings.Contains(ref.APIVersion, ".azure.com/") {
				return !slices.ContainsFunc(living, func(l *object) bool { return l.GetUID() == ref.UID })
			}
			// Other owners go only with their cluster, and asking after every write would be slow.
			return loaded[o.GetNamespace()] == nil && hasGone(o.GetNamespace(), ref)
		}
		owners := o.GetOwnerReferences()
		orphaned := len(owners) > 0 && len(slices.DeleteFunc(owners, lost)) == 0
		if orphaned {
			Expect(suite.Client.Delete(ctx, o)).To(Succeed())
		}
		id := fieldsOf(o).Text("status.id")
		if !orphaned && o.GetDeletionTimestamp() == nil {
			living = append(living, o)
			if id == "" {
				observe(o, living)
			}
			continue
		}
		if p := o.GetAnnotations()[policy]; p != "skip" && p != "detach-on-delete" && suite.Azure.Exists(id) {
			Expect(suite.Azure.DetachAndDelete(id)).To(Succeed())
		}
		Expect(client.IgnoreNotFound(suite.Client.Patch(ctx, o, merge(`{"metadata": {"finalizers": null}}`)))).
			To(Succeed())
	}
}

func hasGone(namespace string, ref metav1.OwnerReference) bool {
	GinkgoHelper()
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	err := suite.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, owner)
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return owner.UID != ref.UID
}

func observe(o *object, known env.Objects) {
	GinkgoHelper()
	kind := asoKindNamed(o.GetKind())
	spec := fieldsOf(o)
	name := cmp.Or(spec.Text("spec.azureName"), o.GetName())
	parent := spec.Text("spec.owner.armId")
	for _, owner := range known {
		if owner.GetKind() == kind.owner && owner.GetNamespace() == o.GetNamespace() &&
			owner.GetName() == spec.Text("spec.owner.name") {
			parent = fieldsOf(owner).Text("status.id")
			o.SetOwnerReferences(append(o.GetOwnerReferences(), metav1.OwnerReference{
				APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(),
			}))
		}
	}
	id := azuresim.GroupID(loaded[o.GetNamespace()].Subscription, name)
	if kind.inAzure != azuresim.ResourceGroups {
		id = kind.inAzure.ID(parent, name)
	}
	if suite.Azure.Exists(id) {
		o.SetFinalizers([]string{asoFinalizer})
		Expect(unstructured.SetNestedField(o.Object, id, "status", "id")).To(Succeed())
		Expect(unstructured.SetNestedStringMap(o.Object, suite.Azure.Get(id).Tags(), "status", "tags")).To(Succeed())
		Expect(suite.Client.Update(ctx, o)).To(Succeed())
	}
}
