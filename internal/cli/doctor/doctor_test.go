package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/ginkgo/v2/dsl/table"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// These specs cover the decisions that need no API server. test/cli/doctor runs the command against one.
// Ginkgo is imported by name, because it declares Report and Skip too.
func TestDoctor(t *testing.T) {
	RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "Doctor")
}

// runningWith returns a manager in the namespace capz-system.
func runningWith(args string) Manager {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "capz-system"}}
	container := corev1.Container{Name: installation.Container, Args: strings.Fields(args)}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{container}
	return Manager{deployment: installation.Manager{Deployment: deployment}}
}

func parse(text string) *unstructured.Unstructured {
	ginkgo.GinkgoHelper()
	objects, err := manifest.Parse([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	return objects[0]
}

var _ = DescribeTable("Two managers compete", func(one, other string, compete bool) {
	Expect(runningWith(one).competesWith(runningWith(other))).To(Equal(compete))
	Expect(runningWith(other).competesWith(runningWith(one))).To(Equal(compete))
},
	Entry("if neither elects a leader", "", "", true),
	Entry("if only one does", "--leader-elect", "", true),
	Entry("if their leases differ", "--leader-elect", "--leader-elect --leader-election-id=other", true),
	Entry("if one handles all namespaces", "--namespace=a", "", true),
	Entry("not if they share a lease", "--leader-elect", "--leader-elect", false),
	Entry("not in different namespaces", "--namespace=a", "--namespace=b", false),
	Entry("not with different filters", "--watch-filter=a", "--watch-filter=b", false),
	Entry("not if one only observes", "--observe-only", "", false),
)

var _ = DescribeTable("A manager requires", func(args, verb, resource string, required bool) {
	shipped, err := shippedPermissions()
	Expect(err).NotTo(HaveOccurred())
	isIt := func(p permission) bool { return p.Verb == verb && p.Resource == resource }
	Expect(shipped).To(ContainElement(Satisfy(isIt)))
	served := func(k *gate.Kind) bool { return k != kinds.AzureMachine }
	Expect(slices.ContainsFunc(requiredBy(runningWith(args).deployment, shipped, served), isIt)).To(Equal(required))
},
	Entry("a kind that is served", "", "patch", "azureclusters", true),
	Entry("no kind that is not served", "", "list", "azuremachines", false),
	Entry("no kind that a gate turns off", "--feature-gates=MachinePool=false", "list", "azuremachinepools", false),
	Entry("leases if it elects a leader", "--leader-elect", "create", "leases", true),
	Entry("no leases otherwise", "", "create", "leases", false),
	Entry("CRDs if it handles all namespaces", "", "watch", "customresourcedefinitions", true),
	Entry("no CRDs with --namespace", "--namespace=a", "watch", "customresourcedefinitions", false),
	Entry("reads as an observer", "--observe-only", "list", "azureclusters", true),
	Entry("no writes as an observer", "--observe-only", "patch", "azureclusters", false),
)

var _ = ginkgo.Describe("An object", func() {
	findingsOf := func(age time.Duration, metadata, status string) []Finding {
		ginkgo.GinkgoHelper()
		text := "{apiVersion: v1, kind: Any, metadata: {creationTimestamp: THEN, " + metadata + "}, " +
			"status: {" + status + "}}"
		then := time.Now().Add(-age).Format(`"` + time.RFC3339 + `"`)
		o, err := manifest.As[object](parse(strings.ReplaceAll(text, "THEN", then)))
		Expect(err).NotTo(HaveOccurred())
		d := &doctor{}
		d.checkReady(Object{}, *o)
		return d.findings
	}
	notReady := func(fields string) string {
		return "conditions: [{type: Ready, status: 'False', lastTransitionTime: THEN, " + fields + "}]"
	}
	const external = "annotations: {" + capi.ManagedByAnnotation + ": other}"

	DescribeTable("has a finding", func(age time.Duration, metadata, status string, severity Severity, reason string) {
		finding := And(HaveField("Severity", severity), HaveField("Reason", reason))
		Expect(findingsOf(age, metadata, status)).To(ConsistOf(finding))
	},
		Entry("if it is new and has no status", time.Second, "", "", Info, "NoStatus"),
		Entry("if it stays without a status", time.Hour, "", "", Warning, "NoStatus"),
		Entry("if it waits", time.Minute, "", notReady("severity: Info, reason: Creating"), Info, "Creating"),
		Entry("if it waits for long", 2*time.Hour, "", notReady("severity: Info, reason: Creating"), Warning,
			"Creating"),
		Entry("if it is blocked", time.Second, "", notReady("severity: Warning, reason: Locked"), Error, "Locked"),
		Entry("if it is paused for long", 2*time.Hour, "", notReady("reason: Paused"), Info, "Paused"),
		Entry("if its deletion goes unnoticed",
			time.Hour, "deletionTimestamp: THEN", "ready: true", Warning, "DeletionNotStarted"),
		Entry("if its own manager is slow", 2*time.Hour, external, "", Warning, "ExternallyManaged"),
	)

	DescribeTable("has no finding", func(metadata, status string) {
		Expect(findingsOf(time.Hour, metadata, status)).To(BeEmpty())
	},
		Entry("if its condition is true", "", "conditions: [{type: Ready, status: 'True'}]"),
		Entry("if it has only status.ready", "", "ready: true"),
		Entry("if its own manager says that it is ready", external, "ready: true, "+notReady("reason: Failed")),
	)
})

var _ = DescribeTable("The remedy for a reason", func(reason, remedy string) {
	Expect(remedyFor(reason)).To(HaveSuffix(remedy))
},
	Entry("is that of the troubleshooting page, without links", infrav1.ThrottledReason, "If it recurs, see the alert"),
	Entry("is general for another manager's", "Other", "read the object's events"),
)

var _ = DescribeTable("A ClusterClass names its templates", func(version, spec string) {
	class, err := manifest.AsClusterClass(parse(fmt.Sprintf(
		"{apiVersion: cluster.x-k8s.io/%s, kind: ClusterClass, metadata: {name: a}, spec: {%s}}", version, spec)))
	Expect(err).NotTo(HaveOccurred())
	Expect(templateKinds(class)).To(ContainElements(
		schema.GroupKind{Group: "example.com", Kind: "A"}, schema.GroupKind{Group: "example.com", Kind: "B"}))
},
	Entry("in v1beta2", "v1beta2", `
		controlPlane: {machineInfrastructure: {templateRef: {apiVersion: example.com/v1, kind: A}}},
		workers: {machinePools: [{bootstrap: {templateRef: {apiVersion: example.com/v1, kind: B}}}]}`),
	Entry("in v1beta1", "v1beta1", `
		infrastructure: {ref: {apiVersion: example.com/v1, kind: A}},
		workers: {machineDeployments: [{template: {bootstrap: {ref: {apiVersion: example.com/v1, kind: B}}}}]}`),
)
