// Package crds_test runs the real controllers in process while CRDs come, go, break and change version.
//
// CRDs belong to the whole API server, so specs take turns on one. Within a spec, sites in
// different namespaces, each with controllers of its own, meet the same events side by side.
package crds_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

func TestCRDs(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "CRDs")
}

// The kinds of a site's objects.
const (
	cluster      = "Cluster"
	machine      = "Machine"
	azureCluster = "AzureCluster"
	azureMachine = "AzureMachine"
	template     = "AzureMachineTemplate"
	identity     = "AzureClusterIdentity"
)

var (
	ctx      = context.Background()
	allKinds = []string{cluster, machine, azureCluster, azureMachine, template, identity}

	server *stack.Stack
	// usual are the CRDs of allKinds that each spec starts with.
	usual env.CRDs
)

var _ = BeforeSuite(func() {
	server = fixture.Must(stack.Start(ctx, azuresim.Options{}))
	DeferCleanup(server.Stop)
	Expect(infrav1.AddToScheme(server.Client.Scheme())).To(Succeed())
	usual = slices.Concat(fixture.Must(env.OwnCRDs()), fixture.ClusterAPI()).Only(allKinds...)
})

var _ = BeforeEach(func() {
	for _, kind := range allKinds {
		Eventually(terminating).WithArguments(kind).Should(BeFalse(), "an earlier spec left CRD %s behind", kind)
	}
	install(usual)
})

func install(crds ...env.CRDs) {
	GinkgoHelper()
	Expect(server.InstallCRDs(ctx, crds...)).To(Succeed())
}

// remove deletes CRDs, and waits until they have gone.
func remove(kinds ...string) {
	GinkgoHelper()
	Expect(server.RemoveCRDs(ctx, usual.Only(kinds...))).To(Succeed())
}

func startRemoving(kinds ...string) {
	GinkgoHelper()
	Expect(server.DeleteCRDs(ctx, usual.Only(kinds...))).To(Succeed())
}

// standIn is a CRD in Cluster API's group, at its versions, whose objects may hold anything.
func standIn(kind string) env.CRDs {
	return usual.Only(cluster).Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: strings.ToLower(kind) + "s"}
		crd.Name = crd.Spec.Names.Plural + "." + crd.Spec.Group
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
		}
	})
}

func definitionOf(kind string) *apiextensionsv1.CustomResourceDefinition {
	return usual[slices.Index(allKinds, kind)]
}

func crdOf(kind string) string { return definitionOf(kind).Name }

func terminating(kind string) (bool, error) {
	var crd metav1.PartialObjectMetadata
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	err := server.Client.Get(ctx, client.ObjectKey{Name: crdOf(kind)}, &crd)
	return crd.DeletionTimestamp != nil, client.IgnoreNotFound(err)
}
