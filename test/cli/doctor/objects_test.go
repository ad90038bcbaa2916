package doctor_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A cluster with no CRD", func() {
	It("has every check made, and every shipped kind listed as not served", func() {
		Expect(reportWithoutCRDs.Skipped).To(BeEmpty())
		Expect(reportWithoutCRDs.Findings).To(ConsistOf(HaveField("Reason", "NotInstalled"),
			HaveField("Reason", "NoKindServed"), HaveField("Reason", "ClusterAPIMissing")))
		Expect(reportWithoutCRDs.Kinds).To(HaveEach(HaveField("Served", false)))
		for _, crd := range fixture.OwnCRDs() {
			Expect(reportWithoutCRDs.Kinds).To(ContainElement(HaveField("Kind", crd.Spec.Names.Kind)))
		}
	})
})

var _ = Describe("Objects that are not ready", func() {
	It("are graded, and have the manual's remedies", func() {
		create(azureMachine, "well", "", ready)
		create(azureMachine, "well-to-others", "", "{ready: true}")
		create(azureMachine, "new", "", unready("Creating", "Info", time.Minute))
		create(azureMachine, "slow", "", unready("Creating", "Info", 5*time.Hour))
		create(azureMachine, "paused", "", unready("Paused", "Info", 5*time.Hour))
		create(azureMachine, "locked", "", unready("DeletionFailed", "Warning", 0))
		create(azureMachine, "of-capz", "", unready("BootstrapFailed", "Error", 0))
		create(azureMachine, "unseen", "", "{}")
		Expect(server.Delete(ctx, create(azureMachine, "held", "finalizers: [example.com/hold]", ready)...)).
			To(Succeed())
		create(azureCluster, "external", "azure", "annotations: {cluster.x-k8s.io/managed-by: other}", "")
		create(azureCluster, "external-and-well", "azure",
			"annotations: {cluster.x-k8s.io/managed-by: other}", "status: {ready: true}")

		young := func(reason, name string) OmegaMatcher {
			return Or(finding(doctor.Info, reason, name), finding(doctor.Warning, reason, name))
		}
		Expect(findings("readiness")).To(ConsistOf(
			finding(doctor.Info, "Creating", "new", "Wait"),
			finding(doctor.Warning, "Creating", "slow", "not ready for 5h"),
			finding(doctor.Info, "Paused", "paused"),
			finding(doctor.Error, "DeletionFailed", "locked", "set the deletion policy `keep-all`"),
			finding(doctor.Error, "BootstrapFailed", "of-capz", "events"),
			finding(doctor.Info, "ExternallyManaged", "external"),
			young("NoStatus", "unseen"), young("DeletionNotStarted", "held"),
		))
	})

	It("fit on a screen when there are a thousand, and are all in the JSON", Label("full"), func() {
		machine := fixture.Must(env.ParseObjects(fmt.Appendf(nil, azureMachine, "any", "",
			unready("QuotaExceeded", "Warning", 0)))).In(namespace)[0]
		var creating errgroup.Group
		creating.SetLimit(8)
		for i := range 1000 {
			one := machine.DeepCopy()
			one.SetName(fmt.Sprintf("machine-%03d", i))
			creating.Go(func() error { return server.Client.Create(ctx, one) })
		}
		Expect(creating.Wait()).To(Succeed())

		Expect(findings("readiness")).To(HaveLen(1000))
		Expect(len(proxy.Requests(faultproxy.Resource("azuremachines", "list")))).To(BeNumerically(">", 1))

		text := run("doctor", "-n", namespace, only("readiness")).Stdout
		Expect(strings.Count(text, "\n")).To(BeNumerically("<", 40))
		Expect(text).To(And(ContainSubstring("machine-000: as [2J Azure says\n"), ContainSubstring("and 995 more"),
			ContainSubstring("Remedy: Raise the quota")))
		Expect(strings.Count(run("doctor", "-n", namespace, only("readiness"), "--all").Stdout, "machine-")).
			To(Equal(1000))
	})
})

var _ = Describe("Identities", func() {
	It("are checked with no manager's help, also across namespaces", func() {
		create(secret, "good", "")
		create(servicePrincipal, "good", "{}")
		create(secret, "closed", "")
		create(servicePrincipal, "closed", "null")
		create(servicePrincipal, "keyless", "{}")
		create(azureCluster, "well", "good", "", "")
		create(azureCluster, "refused", "good", "", "status: "+unready("SignInFailed", "Warning", 0))
		create(azureCluster, "orphan", "absent", "", "")

		own := namespace
		namespace = fixture.Must(server.NewNamespace(ctx, "far"))
		far := namespace
		create(secret, "far", "")
		create(servicePrincipal, "far", "{selector: {matchLabels: {team: a}}}")
		namespace = own
		create(azureCluster, "stranger", "far, namespace: "+far, "", "")

		Expect(findings("identities")).To(ConsistOf(
			finding(doctor.Warning, "NoNamespaceAllowed", "closed"),
			finding(doctor.Error, "CredentialNotFound", "keyless", namespace+"/keyless"),
			finding(doctor.Error, "SignInFailed", "good", "/refused says", "AADSTS"),
			finding(doctor.Error, "IdentityNotFound", "orphan", "/absent"),
			finding(doctor.Error, "NamespaceNotAllowedByIdentity", "stranger", "label it to match"),
		))
	})
})

var _ = Describe("References to kinds that are not served", func() {
	const (
		infra = "infrastructure.cluster.x-k8s.io"
		other = "example.com"
	)
	notServed := func(name, kind string) OmegaMatcher { return finding(doctor.Error, "KindNotServed", name, kind) }

	It("are found in Clusters", func() {
		const cluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: %s}
spec: {infrastructureRef: {apiGroup: ` + infra + `, kind: %s, name: any}}`
		create(cluster, "well", "AzureCluster")
		create(cluster, "aks", "AzureManagedCluster")
		Expect(findings("references")).To(ConsistOf(notServed("aks", "AzureManagedCluster."+infra)))
	})

	DescribeTable("are found in ClusterClasses", func(version, field, worker string) {
		install(fixture.Must(env.ClusterAPICRDs()).Only("ClusterClass").Serving(version))
		install(fixture.OwnCRDs().Only("AzureManagedClusterTemplate"))
		ref := func(group, kind string) string {
			return fmt.Sprintf("{%s: {apiVersion: %s/v1beta1, kind: %s, name: any}}", field, group, kind)
		}
		class := fixture.Must(env.ParseObjects(fmt.Appendf(nil, `
apiVersion: cluster.x-k8s.io/%s
kind: ClusterClass
metadata: {name: class}
spec:
  infrastructure: %s
  controlPlane: %s
  workers:
    machineDeployments:
    - {class: worker, `+worker+`}
`, version, ref(infra, "AzureManagedClusterTemplate"), ref(other, "PlaneTemplate"), ref(other,
			"BootTemplate"), ref(infra, "AzureMachineTemplate")))).In(namespace)
		Expect(unstructured.SetNestedStringMap(class[0].Object,
			map[string]string{"apiVersion": other + "/v1", "kind": "MetalTemplate", "name": "any"},
			"spec", "controlPlane", "machineInfrastructure", field)).To(Succeed())
		Expect(server.Apply(ctx, class...)).To(Succeed())

		Expect(findings("references")).To(ConsistOf(notServed("class", "a template for AzureManagedCluster."),
			notServed("class", "PlaneTemplate"), notServed("class", "MetalTemplate"), notServed("class",
				"BootTemplate")))
	},
		Entry("at v1beta2", "v1beta2", "templateRef", "bootstrap: %s, infrastructure: %s"),
		Entry("at v1beta1", "v1beta1", "ref", "template: {bootstrap: %s, infrastructure: %s}"),
	)
})
