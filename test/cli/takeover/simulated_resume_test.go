package takeover_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	inventory "github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// This file has what the stand-in for CAPZ does to the ASO objects of a Cluster that has been unpaused.

func sameAs(o *object) func(*object) bool {
	return func(other *object) bool {
		return other.GetKind() == o.GetKind() && client.ObjectKeyFromObject(other) == client.ObjectKeyFromObject(o)
	}
}

// resumeManifests applies an owner's manifests by force, with what CAPZ adds from Cluster API. It leaves them alone
// while no pause or takeover has touched them, so that a spec can have an object differ from its manifest.
func (s *capzCluster) resumeManifests(owner *object, all env.Objects) {
	GinkgoHelper()
	_, blocks := owner.GetAnnotations()[blockMove]
	for _, manifest := range inventory.Manifests(owner) {
		m := manifest.DeepCopy()
		m.SetNamespace(s.Namespace)
		if i := slices.IndexFunc(all, sameAs(m)); blocks && i >= 0 && metav1.IsControlledBy(all[i], owner) &&
			all[i].GetAnnotations()[inventory.DetachedAnnotation] == "" {
			continue
		}
		m.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
		if field := versionFields[m.GetKind()]; field != "" {
			fieldsOf(m).Set(field, "1.34.1")
		}
		if m.GetKind() == "ManagedCluster" && fieldsOf(m).At("spec.operatorSpec.secrets") == nil {
			fieldsOf(m).Set("spec.operatorSpec.secrets.adminCredentials",
				map[string]any{"name": s.Name + "-kubeconfig", "key": "value"})
		}
		Expect(suite.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(m),
			client.FieldOwner("capz-manager"), client.ForceOwnership)).To(Succeed())
	}
	if !blocks {
		s.Annotate(owner, blockMove, "true")
	}
}

// versionFields are among the fields that CAPZ adds to a manifest, except when it pauses that.
var versionFields = map[string]string{
	"ManagedCluster": "spec.kubernetesVersion", "ManagedClustersAgentPool": "spec.orchestratorVersion",
}

// remake creates the ASO objects that CAPZ derives from an owner's spec, where they are missing. CAPZ finds their
// resources in Azure, and takes a fleet member, and a subnet or gateway for someone's network, for the user's.
func (s *capzCluster) remake(owner *object, all env.Objects) {
	GinkgoHelper()
	borrows := slices.ContainsFunc(s.made.OfKind("VirtualNetwork"), func(network *object) bool {
		return network.GetAnnotations()[policy] == "skip"
	})
	for _, first := range s.made {
		controller := metav1.GetControllerOf(first)
		isOwners := controller != nil && controller.Kind == owner.GetKind() && controller.Name == owner.GetName()
		if !isOwners || !strings.Contains(first.GetAPIVersion(), ".azure.com/") ||
			slices.ContainsFunc(all, sameAs(first)) {
			continue
		}
		o := migrate.Reference(first.GroupVersionKind(), first)
		o.Object["spec"] = first.Object["spec"]
		o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
		annotate(o, credentialFrom, first.GetAnnotations()[credentialFrom])
		annotate(o, policy, first.GetAnnotations()[policy])
		kind := o.GetKind()
		if kind == "FleetsMember" || borrows && (kind == "NatGateway" || kind == "VirtualNetworksSubnet") {
			annotate(o, policy, "skip")
		}
		Expect(suite.Client.Create(ctx, o)).To(Succeed())
	}
}
