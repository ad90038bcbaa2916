package installation_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/features"
)

func TestInstallation(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Installation")
}

// manager returns a manager in the namespace capz-system whose pod has one container.
func manager(name string, container corev1.Container) installation.Manager {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "capz-system", Name: name}}
	container.Name = installation.Container
	deployment.Spec.Template.Spec.Containers = []corev1.Container{container}
	return installation.Manager{Deployment: deployment}
}

func withArgs(args string) installation.Manager {
	ownNamespace := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}
	return manager(installation.Deployment, corev1.Container{
		Args: strings.Fields(args),
		Env:  []corev1.EnvVar{{Name: "TEAM", Value: "blue"}, {Name: "OWN", ValueFrom: ownNamespace}},
	})
}

var _ = DescribeTable("A manager's product", func(name, image string, product installation.Product) {
	Expect(manager(name, corev1.Container{Image: image}).Product()).To(Equal(product))
},
	Entry("is capaz by the image's name", installation.Deployment, "example.com/capaz:dev", installation.Capaz),
	Entry("is capaz by a release 2", installation.Deployment,
		"example.com/cluster-api-azure:v2.1.0", installation.Capaz),
	Entry("is CAPZ by a release 1", installation.Deployment,
		"example.com/cluster-api-azure:v1.26.0", installation.CAPZ),
	Entry("does not go by the registry", installation.Deployment, "capaz.example.com:5000/other",
		installation.Product("")),
	Entry("is unknown for HyperShift on another cloud",
		installation.HostedDeployment, "example.com/cluster-api-aws:v2.1.0", installation.Product("")),
)

var _ = DescribeTable("The product of a manager that serves webhooks",
	func(image, declared string, product installation.Product) {
		m := manager(installation.Deployment,
			corev1.Container{Image: image, Ports: []corev1.ContainerPort{{Name: "webhook-server"}}})
		m.Annotations = map[string]string{installation.ImageAnnotation(installation.Capaz): declared}
		Expect(m.Product()).To(Equal(product))
	},
	Entry("is CAPZ under any name", "example.com/provider:dev", "", installation.CAPZ),
	Entry("is unknown for a release 2", "example.com/provider:v2.1.0", "", installation.Product("")),
	Entry("is as an annotation says", "example.com/provider:v2.1.0", "example.com/provider:v2.1.0", installation.Capaz),
	Entry("is not as it says of another image", "example.com/provider:v1.26.0", "example.com/provider:v2.1.0",
		installation.CAPZ),
)

var _ = DescribeTable("A manager's flag", func(args, value string) {
	Expect(withArgs(args).Flag("namespace")).To(Equal(value))
},
	Entry("is empty if it is absent", "--namespaces=a", ""),
	Entry("has its value after an equals sign", "--namespace=a", "a"),
	Entry("has its value in the next argument", "--namespace a", "a"),
	Entry("is true without a value", "--namespace --other", "true"),
	Entry("has the last of several values", "--namespace=a --namespace=b", "b"),
	Entry("has its variables expanded", "--namespace=$(TEAM)-$(OWN)-$(UNSET)", "blue-capz-system-$(UNSET)"),
)

var _ = DescribeTable("A manager's lease", func(args, key string, elects bool) {
	lease, elected := withArgs(args).Lease()
	Expect(lease.String()).To(Equal(key))
	Expect(elected).To(Equal(elects))
},
	Entry("is in its own namespace", "--leader-elect", "capz-system/"+installation.Lease, true),
	Entry("follows the flags", "--leader-elect --leader-election-namespace=a --leader-election-id=b", "a/b", true),
	Entry("may have its namespace in its ID", "--leader-election-namespace=a --leader-election-id=c/b", "c/b", false),
	Entry("is not taken by an observer", "--leader-elect --observe-only", "capz-system/"+installation.Lease, false),
)

var _ = It("A manager's feature gates leave out only those that this release does not know", func() {
	m := withArgs("--feature-gates=Future=true,ASOAPI=false --feature-gates=EdgeZone=true")
	Expect(m.FeatureGates()).To(Equal(features.Flag{"ASOAPI": false, "EdgeZone": true}))
})

func object(text string) *unstructured.Unstructured {
	GinkgoHelper()
	objects, err := manifest.Parse([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	return objects[0]
}

var _ = Describe("An ASO object", func() {
	const ours = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedCluster"
	group := func(metadata string) *unstructured.Unstructured {
		return object(
			"{apiVersion: resources.azure.com/v1, kind: ResourceGroup, metadata: {name: g, " + metadata + "}}")
	}

	DescribeTable("is CAPZ's or not", func(metadata string, hasOwner, madeByCAPZ bool) {
		candidate := object("{" + ours + ", metadata: {name: demo}, " +
			"spec: {resources: [{kind: ResourceGroup, metadata: {name: g}}]}}")
		owner, made := installation.CAPZOwnerOf(group(metadata), []*unstructured.Unstructured{candidate})
		Expect(owner != nil).To(Equal(hasOwner))
		Expect(made).To(Equal(madeByCAPZ))
	},
		Entry("by its controller", "ownerReferences: [{"+ours+", name: demo, controller: true}]", true, true),
		Entry("by a controller that has gone",
			"ownerReferences: [{"+ours+", name: old, controller: true}]", false, true),
		Entry("by CAPZ's field manager and a manifest", "managedFields: [{manager: capz-manager}]", true, true),
		Entry("by a takeover's annotation",
			"annotations: {"+installation.MadeForAnnotation+": AzureASOManagedCluster/demo}", true, true),
		Entry("not by a manifest alone", "", false, false),
		Entry("not by a manifest in another namespace",
			"namespace: other, managedFields: [{manager: capz-manager}]", false, false),
		Entry("not if another program controls it", "managedFields: [{manager: capz-manager}], "+
			"ownerReferences: [{apiVersion: example.com/v1, kind: AzureThing, controller: true}]", false, false),
	)

	DescribeTable("is needed or not", func(fields string, needed bool) {
		users := []*unstructured.Unstructured{object("{apiVersion: a.azure.com/v1, kind: Vault, " + fields + "}")}
		candidates := []*unstructured.Unstructured{group("uid: g1")}
		Expect(installation.NeededBy(users, candidates)["g1"]).To(Equal(needed))
	},
		Entry("by an owner reference", "metadata: {ownerReferences: [{uid: g1}]}", true),
		Entry("by spec.owner", "spec: {owner: {name: g}}", true),
		Entry("by a reference deep in a spec", "spec: {rules: [{target: {kind: ResourceGroup, name: g}}]}", true),
		Entry("not by spec.owner once ASO has named another owner",
			"metadata: {ownerReferences: [{apiVersion: a.azure.com/v1, uid: x}]}, spec: {owner: {name: g}}", false),
		Entry("not from another namespace", "metadata: {namespace: other}, spec: {owner: {name: g}}", false),
	)
})
