package takeover_test

import (
	"cmp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	asoFinalizer = "serviceoperator.azure.com/finalizer"
	// writtenMark is on an object whose resource ASO has written.
	writtenMark = "serviceoperator.azure.com/latest-reconciled-generation"
)

// complaints are what a real ASO would have done wrong, or failed at.
var complaints []string

type asoKind struct {
	name, group string
	// owner is the kind that spec.owner.name names.
	owner   string
	inAzure azuresim.Type
	// versions begins with the one that is stored.
	versions string
}

const aksVersions = "v20260501storage v1api20240901 v1api20250801"

// asoKinds has owners before their dependents.
var asoKinds = []asoKind{
	{"ResourceGroup", "resources", "", azuresim.ResourceGroups, "v1api20200601storage v1api20200601"},
	{"VirtualNetwork", "network", "ResourceGroup", azuresim.VirtualNetworks, "v20250301storage v1api20201101"},
	{"VirtualNetworksSubnet", "network", "VirtualNetwork", azuresim.Subnets, "v20250301storage v1api20201101"},
	{"NatGateway", "network", "ResourceGroup", azuresim.NATGateways, "v20250301storage v1api20220701"},
	{"BastionHost", "network", "ResourceGroup", azuresim.BastionHosts, "v20250301storage v1api20220701"},
	{"PrivateEndpoint", "network", "ResourceGroup", azuresim.PrivateEndpoints, "v20250301storage v1api20220701"},
	{"ManagedCluster", "containerservice", "ResourceGroup", azuresim.ManagedClusters, aksVersions},
	{"ManagedClustersAgentPool", "containerservice", "ManagedCluster", azuresim.AgentPools, aksVersions},
	{"FleetsMember", "containerservice", "", azuresim.FleetMembers, "v1api20250301storage v1api20250301"},
	{"Extension", "kubernetesconfiguration", "", azuresim.ClusterExtensions, "v1api20241101storage v1api20230501"},
}

func asoKindNamed(name string) asoKind {
	return asoKinds[slices.IndexFunc(asoKinds, func(k asoKind) bool { return k.name == name })]
}

func (k asoKind) stored() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.group + ".azure.com", Version: strings.Fields(k.versions)[0], Kind: k.name}
}

func asoCRDs() (crds env.CRDs) {
	for _, k := range asoKinds {
		crds = append(crds, env.SchemalessCRD(k.stored().Group, k.name, strings.Fields(k.versions)...)...)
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
	all := asoObjects()
	for _, o := range all {
		if slices.Contains(o.GetFinalizers(), metav1.FinalizerOrphanDependents) {
			orphanDependents(o, all)
		}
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
			complainOfMissingVersion(o)
			writeKubeconfig(o)
			continue
		}
		if p := o.GetAnnotations()[policy]; p != "skip" && p != "detach-on-delete" && suite.Azure.Exists(id) {
			Expect(suite.Azure.DetachAndDelete(id)).To(Succeed())
		}
		Expect(client.IgnoreNotFound(suite.Client.Patch(ctx, o, merge(`{"metadata": {"finalizers": null}}`)))).
			To(Succeed())
	}
}

func orphanDependents(owner *object, all env.Objects) {
	GinkgoHelper()
	isOwner := func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() }
	for _, o := range all {
		if slices.ContainsFunc(o.GetOwnerReferences(), isOwner) {
			o.SetOwnerReferences(slices.DeleteFunc(o.GetOwnerReferences(), isOwner))
			Expect(suite.Client.Update(ctx, o)).To(Succeed())
		}
	}
}

// complainOfMissingVersion notices an inline manifest that ASO would send to Azure as CAPZ's pause has left it.
func complainOfMissingVersion(o *object) {
	isInline := slices.ContainsFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "capz-manager" && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	field := versionFields[o.GetKind()]
	if isInline && field != "" && fieldsOf(o).At(field) == nil && o.GetAnnotations()[policy] != "skip" {
		complaints = append(complaints, "sent "+stack.Name(o)+" without "+field)
	}
}

// writeKubeconfig is done under any policy. ASO creates the Secret, and refuses one that the object does not own.
func writeKubeconfig(o *object) {
	GinkgoHelper()
	name := fieldsOf(o).Text("spec.operatorSpec.secrets.adminCredentials.name")
	if name == "" {
		return
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: name}}
	err := suite.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	isOwner := func(ref metav1.OwnerReference) bool { return ref.UID == o.GetUID() }
	switch {
	case err != nil:
		secret.OwnerReferences = []metav1.OwnerReference{referenceTo(o)}
		secret.OwnerReferences[0].Controller = new(true)
		Expect(suite.Client.Create(ctx, secret)).To(Succeed())
	case !slices.ContainsFunc(secret.OwnerReferences, isOwner):
		complaints = append(complaints, "cannot overwrite Secret "+name)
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
		if o.GetAnnotations()[policy] != "skip" {
			annotate(o, writtenMark, "1")
		}
		Expect(unstructured.SetNestedField(o.Object, id, "status", "id")).To(Succeed())
		Expect(unstructured.SetNestedStringMap(o.Object, suite.Azure.Get(id).Tags(), "status", "tags")).To(Succeed())
		Expect(suite.Client.Update(ctx, o)).To(Succeed())
	}
}
