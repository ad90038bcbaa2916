package takeover_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	managerName = "capz-controller-manager"
	asoName     = "azureserviceoperator-controller-manager"
	asoLease    = "controllers-leader-election-azinfra-generated"

	credentialFrom = "serviceoperator.azure.com/credential-from"
	providerLabel  = "cluster.x-k8s.io/provider"
	blockMove      = "clusterctl.cluster.x-k8s.io/block-move"
	policy         = "serviceoperator.azure.com/reconcile-policy"
	prePause       = "sigs.k8s.io/cluster-api-provider-azure-pre-pause-reconcile-policy"
)

type object = unstructured.Unstructured

var (
	clusterKind  = schema.GroupVersionKind{Group: "cluster.x-k8s.io", Version: "v1beta2", Kind: "Cluster"}
	providerKind = schema.GroupVersionKind{Group: "clusterctl.cluster.x-k8s.io", Version: "v1alpha3", Kind: "Provider"}
	secretKind   = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}

	// loaded are the clusters that exist, by namespace.
	loaded = map[string]*capzCluster{}
)

func fieldsOf(o *object) azuresim.Resource { return o.Object }

func merge(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

func parse(format string, args ...any) env.Objects {
	GinkgoHelper()
	return fixture.Must(env.ParseObjects(fmt.Appendf(nil, "---\n"+format, args...)))
}

func list(kind schema.GroupVersionKind, options ...client.ListOption) (found env.Objects) {
	GinkgoHelper()
	all := &unstructured.UnstructuredList{}
	all.SetGroupVersionKind(kind)
	if err := suite.Client.List(ctx, all, options...); !meta.IsNoMatchError(err) {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
	for i := range all.Items {
		found = append(found, &all.Items[i])
	}
	return found
}

// capzCluster is a cluster that CAPZ has built.
type capzCluster struct {
	*fixture.Fixture
	kinds []string
	// made are its ASO objects as CAPZ first made them.
	made env.Objects
	// found is its subscription before the takeover.
	found azuresim.Snapshot
}

// load gives a case a namespace and a subscription of its own. Edit may be nil.
func load(name string, edit func(*recording.Case)) *capzCluster {
	GinkgoHelper()
	c := recording.Of(name).In(fixture.Must(suite.NewNamespace(ctx, name)), string(uuid.NewUUID()))
	if edit != nil {
		edit(&c)
	}
	Expect(c.Load(ctx, suite.Stack)).To(Succeed())
	Expect(recording.Create(ctx, suite.Server, c.ASOObjects)).To(Succeed())
	s := &capzCluster{Fixture: suite.In(c.Namespace, c.Subscription, name), found: suite.Azure.Snapshot(c.Subscription)}
	s.made = c.ASOObjects
	for _, o := range c.After {
		kind := o.GetKind()
		if strings.HasPrefix(kind, "Azure") && kind != infrav1.AzureClusterIdentityKind &&
			!strings.HasSuffix(kind, "Template") && !slices.Contains(s.kinds, kind) {
			s.kinds = append(s.kinds, kind)
		}
	}
	loaded[s.Namespace] = s
	if !slices.Contains(recording.WithASO, name) {
		dropControllers(s.Namespace)
	}
	play()
	return s
}

func named(objects env.Objects, kind, name string) *object {
	return objects[slices.IndexFunc(objects, func(o *object) bool {
		return o.GetKind() == kind && o.GetName() == name
	})]
}

func annotate(o *object, name, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, o.GetAnnotations())
	annotations[name] = value
	o.SetAnnotations(annotations)
}

func (s *capzCluster) get(kind schema.GroupVersionKind, name string) *object {
	GinkgoHelper()
	return fixture.Fresh(s.Fixture, s.Object(kind.GroupVersion().String(), kind.Kind, name, nil))
}

func (s *capzCluster) aso(kind, name string) *object { return s.get(asoKindNamed(kind).stored(), name) }

func (s *capzCluster) azure(kind, name string) *object {
	return s.get(infrav1.GroupVersion.WithKind(kind), name)
}

func (s *capzCluster) azureObjects() (found env.Objects) {
	GinkgoHelper()
	for _, kind := range s.kinds {
		found = append(found, list(infrav1.GroupVersion.WithKind(kind), client.InNamespace(s.Namespace))...)
	}
	return found
}

// ownGateway adds a NAT gateway to the cluster's group, through an ASO object that is not CAPZ's.
func (s *capzCluster) ownGateway(name string, tags map[string]string) (*object, string) {
	GinkgoHelper()
	id := s.ID(azuresim.NATGateways, name)
	Expect(s.Azure.Seed(azuresim.Resource{"id": id, "location": "westus2", "tags": tags})).To(Succeed())
	Expect(s.Apply(ctx,
		parse("{apiVersion: network.azure.com/v1api20220701, kind: NatGateway, metadata: {name: %s}, spec: {owner: "+
			"{name: %s}}}",
			name, s.Name).In(s.Namespace)...)).To(Succeed())
	play()
	return s.aso("NatGateway", name), id
}

func expectAzureAsFound() {
	GinkgoHelper()
	for _, s := range loaded {
		Expect(s.Azure.Snapshot(s.Subscription).Diff(s.found)).To(BeEmpty(), s.Name)
		Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty(), s.Name)
	}
}

// expectReconciled waits until capaz itself has found the clusters ready.
func expectReconciled(clusters ...*capzCluster) {
	GinkgoHelper()
	for _, s := range clusters {
		Eventually(func() (left []string) {
			for _, o := range s.azureObjects() {
				unpaused := slices.ContainsFunc(fieldsOf(o).Items("status.conditions"), func(c azuresim.Resource) bool {
					return c["type"] == "Paused" && c["status"] == "False"
				})
				followsPool := o.GetKind() == infrav1.AzureMachinePoolMachineKind
				if !unpaused && !followsPool || stack.State(o) != "Ready" {
					left = append(left, stack.Name(o)+" "+stack.State(o))
				}
			}
			return left
		}).WithPolling(fixture.Pace.Soon()).Should(BeEmpty(), s.Name)
	}
}

// deleteClusters plays Cluster API, which holds a Cluster until its parts have gone.
func deleteClusters(clusters ...*capzCluster) {
	GinkgoHelper()
	for _, s := range clusters {
		cluster := s.get(clusterKind, s.Name)
		s.Patch(cluster, "{metadata: {finalizers: [example.com/hold]}, spec: {paused: null}}")
		Expect(s.Delete(ctx, append(env.Objects{cluster}, s.azureObjects()...)...)).To(Succeed())
	}
	for _, s := range clusters {
		Eventually(func() string { return stack.Tree(s.azureObjects()) }).WithPolling(fixture.Pace.Soon()).
			Should(BeEmpty(), s.Name)
		s.DropFinalizers(s.get(clusterKind, s.Name))
		delete(loaded, s.Namespace)
	}
}

// inAzure names what the subscription holds.
func (s *capzCluster) inAzure() (names []string) {
	for id := range s.Azure.Snapshot(s.Subscription) {
		_, path, _ := strings.Cut(id, "/resourceGroups/")
		group, rest, _ := strings.Cut(path, "/providers/")
		_, rest, _ = strings.Cut(rest, "/")
		names = append(names, strings.TrimSpace(group+" "+rest))
	}
	return names
}
