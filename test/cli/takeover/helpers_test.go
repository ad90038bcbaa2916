package takeover_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

const (
	managerName, asoName = "capz-controller-manager", "azureserviceoperator-controller-manager"

	providerLabel = "cluster.x-k8s.io/provider"
	blockMove     = "clusterctl.cluster.x-k8s.io/block-move"
	policy        = "serviceoperator.azure.com/reconcile-policy"
	prePause      = "sigs.k8s.io/cluster-api-provider-azure-pre-pause-reconcile-policy"
)

type object = unstructured.Unstructured

var (
	clusterKind  = schema.GroupVersionKind{Group: "cluster.x-k8s.io", Version: "v1beta2", Kind: "Cluster"}
	providerKind = schema.GroupVersionKind{Group: "clusterctl.cluster.x-k8s.io", Version: "v1alpha3", Kind: "Provider"}
	secretKind   = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}

	// fixtures are the clusters that exist, by namespace.
	fixtures = map[string]*site{}
)

func view(o *object) azuresim.Resource { return o.Object }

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

func deployment() *appsv1.Deployment {
	GinkgoHelper()
	d := &appsv1.Deployment{}
	Expect(suite.Client.Get(ctx, client.ObjectKey{Namespace: stack.Namespace, Name: managerName}, d)).To(Succeed())
	return d
}

// installation is CAPZ and its ASO, but for CRDs.
func installation() env.Objects {
	GinkgoHelper()
	const webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s-validating-webhook-configuration},
  webhooks: [{name: stand-in.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s},
    rules: [{apiGroups: [%s], apiVersions: ["*"], resources: ["*"], operations: [UPDATE]}]}]}`
	authority := base64.StdEncoding.EncodeToString(suite.Authority.Cert)
	objects := slices.Concat(fixture.Must(env.ReadObjects("testdata/capz.yaml")),
		parse(webhook, "capz", admission.URL+"/capz", authority, infrav1.GroupVersion.Group),
		parse(webhook, "azureserviceoperator", admission.URL+"/aso", authority, "resources.azure.com, network.azure.com, containerservice.azure.com"))
	for _, o := range objects {
		o.SetLabels(map[string]string{providerLabel: "infrastructure-azure", "clusterctl.cluster.x-k8s.io": ""})
	}
	return objects
}

// installed names what exists of the installation, and of ASO's CRDs.
func installed() (names []string) {
	GinkgoHelper()
	for _, o := range installation() {
		if err := suite.Client.Get(ctx, client.ObjectKeyFromObject(o), o); err == nil {
			names = append(names, stack.Name(o))
		}
	}
	for _, crd := range asoCRDs() {
		if err := suite.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err == nil {
			names = append(names, crd.Name)
		}
	}
	return names
}

// sharedWithCapaz is what stays of an installation.
var sharedWithCapaz = []string{"Deployment/" + managerName, "ServiceAccount/capz-manager", "Secret/capz-manager-bootstrap-credentials", "Provider/infrastructure-azure"}

// installCAPZ replaces whichever manager runs.
func installCAPZ(crds env.CRDs) {
	GinkgoHelper()
	suite.Halt()
	capazRuns = false
	certificates := schemaless(schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"})
	Expect(suite.InstallCRDs(ctx, crds, asoCRDs(), env.CRDs{schemaless(providerKind), certificates})).To(Succeed())
	Expect(suite.Delete(ctx, installation()[0])).To(Succeed())
	Expect(suite.Apply(ctx, installation()...)).To(Succeed())
	play()
}

func withWebhook(crd *apiextensionsv1.CustomResourceDefinition) {
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "cert-manager.io/inject-ca-from", "capz-system/capz-serving-cert")
	conversion.Converts(crd)
}

// site is a cluster that CAPZ has built.
type site struct {
	*fixture.Fixture
	kinds []string
	// found is its subscription before the takeover.
	found azuresim.Snapshot
}

// load gives a case a namespace and a subscription of its own. Edit may be nil.
func load(name string, edit func(*recording.Case)) *site {
	GinkgoHelper()
	c := recording.Of(name).In(fixture.Must(suite.NewNamespace(ctx, name)), string(uuid.NewUUID()))
	if edit != nil {
		edit(&c)
	}
	Expect(c.Load(ctx, suite.Stack)).To(Succeed())
	Expect(recording.Create(ctx, suite.Server, c.ASOObjects)).To(Succeed())
	s := &site{Fixture: &fixture.Fixture{Stage: suite, Name: name, Namespace: c.Namespace, Subscription: c.Subscription}, found: suite.Azure.Snapshot(c.Subscription)}
	for _, o := range c.After {
		if kind := o.GetKind(); strings.HasPrefix(kind, "Azure") && kind != infrav1.AzureClusterIdentityKind && !slices.Contains(s.kinds, kind) {
			s.kinds = append(s.kinds, kind)
		}
	}
	fixtures[s.Namespace] = s
	applyControllers(s.Namespace)
	play()
	return s
}

func named(objects env.Objects, kind, name string) *object {
	return objects[slices.IndexFunc(objects, func(o *object) bool { return o.GetKind() == kind && o.GetName() == name })]
}

func annotate(o *object, name, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, o.GetAnnotations())
	annotations[name] = value
	o.SetAnnotations(annotations)
}

func (s *site) get(kind schema.GroupVersionKind, name string) *object {
	GinkgoHelper()
	return fixture.Fresh(s.Fixture, s.Object(kind.GroupVersion().String(), kind.Kind, name, nil))
}

func (s *site) aso(kind, name string) *object { return s.get(asoKindNamed(kind).stored(), name) }

func (s *site) azure(kind, name string) *object {
	return s.get(infrav1.GroupVersion.WithKind(kind), name)
}

func (s *site) azureObjects() (found env.Objects) {
	GinkgoHelper()
	for _, kind := range s.kinds {
		found = append(found, list(infrav1.GroupVersion.WithKind(kind), client.InNamespace(s.Namespace))...)
	}
	return found
}

// ownGateway adds a NAT gateway to the cluster's group, through an ASO object that is not CAPZ's.
func (s *site) ownGateway(name string, tags map[string]string) (*object, string) {
	GinkgoHelper()
	id := s.ID(azuresim.NATGateways, name)
	Expect(s.Azure.Seed(azuresim.Resource{"id": id, "location": "westus2", "tags": tags})).To(Succeed())
	Expect(s.Apply(ctx, parse("{apiVersion: network.azure.com/v1api20220701, kind: NatGateway, metadata: {name: %s}, spec: {owner: {name: %s}}}",
		name, s.Name).In(s.Namespace)...)).To(Succeed())
	play()
	return s.aso("NatGateway", name), id
}

func expectAzureAsFound() {
	GinkgoHelper()
	for _, s := range fixtures {
		Expect(s.Azure.Snapshot(s.Subscription).Diff(s.found)).To(BeEmpty(), s.Name)
		Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty(), s.Name)
	}
}

// examine asks capaz doctor, without the checks that need a manager in a pod or are not about the takeover.
func examine() (doctor.Report, tool.Result) {
	GinkgoHelper()
	result := fixture.Must(tool.Call{Dir: folder, Args: []string{
		"doctor", "--kubeconfig=kubeconfig", "--skip=manager,controllers,permissions,identities,readiness", "-o", "json",
	}}.Run(ctx))
	var report doctor.Report
	Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed(), result.Stderr)
	Expect(report.Managers).To(ConsistOf(HaveField("Product", BeEquivalentTo("capaz"))))
	return report, result
}

func expectNoLeftovers(but ...OmegaMatcher) {
	GinkgoHelper()
	report, result := examine()
	Expect(report.Findings).To(ConsistOf(but))
	Expect(result.Code).To(BeZero(), result.Stdout)
}

// expectTakenUp waits until capaz itself has found the clusters ready.
func expectTakenUp(sites ...*site) {
	GinkgoHelper()
	for _, s := range sites {
		Eventually(func() (left []string) {
			for _, o := range s.azureObjects() {
				unpaused := slices.ContainsFunc(view(o).Items("status.conditions"), func(c azuresim.Resource) bool { return c["type"] == "Paused" && c["status"] == "False" })
				if !unpaused || stack.State(o) != "Ready" {
					left = append(left, stack.Name(o)+" "+stack.State(o))
				}
			}
			return left
		}).WithPolling(fixture.Pace.Soon()).Should(BeEmpty(), s.Name)
	}
}

// deleteClusters plays Cluster API, which holds a Cluster until its parts have gone.
func deleteClusters(sites ...*site) {
	GinkgoHelper()
	for _, s := range sites {
		cluster := s.get(clusterKind, s.Name)
		s.Patch(cluster, "{metadata: {finalizers: [example.com/hold]}, spec: {paused: null}}")
		Expect(s.Delete(ctx, append(env.Objects{cluster}, s.azureObjects()...)...)).To(Succeed())
	}
	for _, s := range sites {
		Eventually(func() string { return stack.Tree(s.azureObjects()) }).WithPolling(fixture.Pace.Soon()).Should(BeEmpty(), s.Name)
		s.Patch(s.get(clusterKind, s.Name), "metadata: {finalizers: null}")
		delete(fixtures, s.Namespace)
	}
}

// inAzure names what the subscription holds.
func (s *site) inAzure() (names []string) {
	for id := range s.Azure.Snapshot(s.Subscription) {
		_, path, _ := strings.Cut(id, "/resourceGroups/")
		group, rest, _ := strings.Cut(path, "/providers/")
		_, rest, _ = strings.Cut(rest, "/")
		names = append(names, strings.TrimSpace(group+" "+rest))
	}
	return names
}
