package recording

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

// WithASO names the clusters that CAPZ built with the real controller of ASO:
//   - self is self-managed, with two machines and a scale set;
//   - byo is self-managed, and has made a bastion with its subnet, and a NAT gateway, for a borrowed network;
//   - typed and typedguest are typed AKS clusters, and the second has made its subnet in a borrowed network;
//   - inline and inlinekeep are inline AKS clusters, and the second detaches its group on deletion.
var WithASO = []string{"self", "byo", "typed", "typedguest", "inline", "inlinekeep"}

// clientSecretWithASO is what recordedSecret is to the other cases.
const clientSecretWithASO = "made-up-secret"

// managementCluster is what CAPZ and ASO left of all of WithASO.
type managementCluster struct {
	Objects env.Objects         `json:"objects"`
	Azure   []azuresim.Resource `json:"azure"`
}

func readManagementCluster() (m managementCluster) {
	GinkgoHelper()
	text, err := os.ReadFile(shared.Path("capz", "with-aso", "six-clusters.json"))
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(text, &m)).To(Succeed())
	return m
}

// ofWithASO cuts one case out of the management cluster. It has only those kinds of Cluster API that capaz reads.
func ofWithASO(name string) Case {
	GinkgoHelper()
	m := readManagementCluster()
	objects := m.Objects.Where(func(o *unstructured.Unstructured) bool {
		return o.GetNamespace() == name && o.GetKind() != "MachineDeployment" && o.GetKind() != "MachineSet"
	})
	c := Case{Name: name, Namespace: name, Subscription: azuresim.SubscriptionID}
	for _, object := range objects {
		object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return !slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
				return o.GetUID() == ref.UID
			})
		}))
		if object.GroupVersionKind().Group == capi.Group {
			object.SetManagedFields(nil) // They name a version that only a webhook could convert.
		}
		if object.GetKind() == "Secret" {
			rewriteSecret(object, strings.NewReplacer(clientSecretWithASO, recordedSecret))
		}
		ownedByASO := slices.ContainsFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return isASO(ref.APIVersion)
		})
		if ownedByASO || isASO(object.GetAPIVersion()) {
			c.ASOObjects = append(c.ASOObjects, object)
		} else {
			c.After = append(c.After, object)
		}
	}
	for _, resource := range m.Azure {
		const groupSegment = 4 // /subscriptions/<id>/resourceGroups/<group>/...
		group := strings.Split(resource.ID(), "/")[groupSegment]
		if group == name || group == name+"-net" || strings.HasPrefix(group, "MC_"+name+"_") {
			c.AzureAfter = append(c.AzureAfter, resource)
		}
	}
	return c.In(c.Namespace, c.Subscription)
}

func isASO(apiVersion string) bool { return strings.Contains(apiVersion, ".azure.com/") }

// ASOCRDs stand in for the CRDs that the ASOObjects of WithASO need. Each accepts any object, stores the version that
// ASO stores, and also serves those that CAPZ wrote.
func ASOCRDs() (crds env.CRDs) {
	GinkgoHelper()
	var kinds []schema.GroupKind
	versions := map[schema.GroupKind][]string{}
	for _, object := range readManagementCluster().Objects {
		if !isASO(object.GetAPIVersion()) {
			continue
		}
		stored := object.GroupVersionKind()
		kind := stored.GroupKind()
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
		versions[kind] = append(versions[kind], stored.Version)
		for _, entry := range object.GetManagedFields() {
			versions[kind] = append(versions[kind], strings.TrimPrefix(entry.APIVersion, kind.Group+"/"))
		}
	}
	for _, kind := range kinds {
		crds = append(crds, env.SchemalessCRD(kind.Group, kind.Kind, versions[kind]...)...)
	}
	return crds
}
