// Package crds_test runs the real controllers in process while CRDs come, go, break and change version.
//
// CRDs belong to the whole API server, so specs take turns on one. Within a spec, tenants in different namespaces meet
// the same events side by side, each with controllers of its own. The suite runs under the race detector.
package crds_test

import (
	"context"
	"fmt"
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

// The kinds of a tenant's objects.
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
	// usualRevisions has, by kind, the revision that each of those had when it was last installed.
	usualRevisions = map[string]string{}
)

var _ = BeforeSuite(func() {
	server = fixture.Must(stack.Start(ctx, azuresim.Options{}))
	DeferCleanup(server.Stop)
	Expect(infrav1.AddToScheme(server.Client.Scheme())).To(Succeed())
	usual = slices.Concat(fixture.OwnCRDs(), fixture.ClusterAPI()).Only(allKinds...)
})

// Installing a CRD is costly, so only those that the last spec has changed are put back.
var _ = BeforeEach(func() {
	var changed []string
	for _, kind := range allKinds {
		Eventually(storedCRD).WithArguments(kind).Should(HaveField("DeletionTimestamp", BeNil()),
			"an earlier spec left CRD %s behind", kind)
		if revisionOf(kind) != usualRevisions[kind] {
			changed = append(changed, kind)
		}
	}
	install(usual.Only(changed...))
	for _, kind := range changed {
		usualRevisions[kind] = revisionOf(kind)
	}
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

// schemaless is a CRD in Cluster API's group, at its versions, whose objects may hold anything.
func schemaless(kind string) env.CRDs {
	return usual.Only(cluster).Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: strings.ToLower(kind) + "s"}
		crd.Name = crd.Spec.Names.Plural + "." + crd.Spec.Group
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{
				Type: "object", XPreserveUnknownFields: new(true),
			}
		}
	})
}

func definitionOf(kind string) *apiextensionsv1.CustomResourceDefinition {
	return usual[slices.Index(allKinds, kind)]
}

func crdOf(kind string) string { return definitionOf(kind).Name }

// storedCRD is empty if the CRD is not installed.
func storedCRD(kind string) (*metav1.PartialObjectMetadata, error) {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	err := server.Client.Get(ctx, client.ObjectKey{Name: crdOf(kind)}, crd)
	return crd, client.IgnoreNotFound(err)
}

// revisionOf changes when a CRD is removed or replaced, and when its spec or labels are edited.
func revisionOf(kind string) string {
	GinkgoHelper()
	crd := fixture.Must(storedCRD(kind))
	return fmt.Sprint(crd.UID, crd.Generation, crd.Labels)
}
