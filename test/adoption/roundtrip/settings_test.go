package roundtrip_test

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	consent = "consent.infrastructure.cluster.x-k8s.io/"

	// capzVariables are those with which CAPZ was first installed.
	capzVariables = "AZURE_SUBSCRIPTION_ID_B64=b3Vycw== EXP_AKS_RESOURCE_HEALTH=true "
)

// asoSettings have the cloud's endpoints, and a credential for the inline manifests that name none.
var asoSettings = map[string]string{
	"AZURE_AUTHORITY_HOST":            "https://login.microsoftonline.com/",
	"AZURE_RESOURCE_MANAGER_ENDPOINT": "https://management.azure.com/",
	"AZURE_RESOURCE_MANAGER_AUDIENCE": "https://management.core.windows.net/",
	"AZURE_SYNC_PERIOD":               "2h",
	"AZURE_SUBSCRIPTION_ID":           azuresim.SubscriptionID,
	"AZURE_TENANT_ID":                 azuresim.TenantID,
	"AZURE_CLIENT_ID":                 "11111111-0000-0000-0000-000000000000",
	"AZURE_CLIENT_SECRET":             stack.ClientSecret,
}

// addOwnSettings does what an operator might once a provider is installed.
func (m *management) addOwnSettings() {
	GinkgoHelper()
	var data string
	for key, value := range asoSettings {
		data += fmt.Sprintf("  %s: %s\n", key, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	m.write("settings.yaml", fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: aso-controller-settings, namespace: capz-system, annotations: {%steams: team}}
data:
%s`, consent, data))
	m.shell("kubectl apply -f settings.yaml")
	m.shell("kubectl -n capz-system annotate serviceaccount capz-manager azure.workload.identity/client-id=ours")
}

func (m *management) read(name string, obj client.Object) {
	GinkgoHelper()
	Expect(m.Client.Get(ctx, client.ObjectKey{Namespace: stack.Namespace, Name: name}, obj)).To(Succeed())
}

// expectSettings checks that capzVariables and addOwnSettings are in effect.
func (m *management) expectSettings() {
	GinkgoHelper()
	var (
		settings, bootstrap corev1.Secret
		account             corev1.ServiceAccount
		manager             appsv1.Deployment
	)
	m.read("aso-controller-settings", &settings)
	m.read("capz-manager-bootstrap-credentials", &bootstrap)
	m.read("capz-manager", &account)
	m.read(managerName, &manager)
	for key, value := range asoSettings {
		Expect(string(settings.Data[key])).To(Equal(value), key)
	}
	Expect(settings.Annotations).To(HaveKeyWithValue(consent+"teams", "team"))
	Expect(string(bootstrap.Data["subscription-id"])).To(Equal("ours"))
	Expect(account.Annotations).To(HaveKeyWithValue("azure.workload.identity/client-id", "ours"))
	Expect(manager.Spec.Template.Spec.Containers[0].Args).To(ContainElement(ContainSubstring("AKSResourceHealth=true")))
}

// followSteps runs the commands that a handback has printed, and checks that they have installed CAPZ.
func (m *management) followSteps(notes []string) {
	GinkgoHelper()
	for _, command := range commandsIn(notes, printedSteps) {
		By(command)
		m.shell(command)
	}
	var manager, aso appsv1.Deployment
	m.read(managerName, &manager)
	m.read("azureserviceoperator-controller-manager", &aso)
	Expect(manager.Spec.Template.Spec.Containers[0].Image).To(ContainSubstring("cluster-api-azure-controller"))
	Expect(aso.Spec.Template.Annotations).To(HaveKey("kubectl.kubernetes.io/restartedAt"), "ASO reads its IDs once")
}

var _ = It("A handback's printed steps keep the settings of a capaz that kubectl installed", Label("full"), func() {
	m := newManagement()
	m.shell(capzVariables + "clusterctl generate yaml --from capaz.yaml | kubectl apply --server-side -f -")
	m.addOwnSettings()
	m.write("template.yaml", `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1,
  kind: AzureASOManagedClusterTemplate, metadata: {name: inline, namespace: default},
  spec: {template: {spec: {resources: [{apiVersion: network.azure.com/v1api20240301, kind: PublicIPAddress}]}}}}`)
	m.shell("kubectl apply -f template.yaml")

	report := m.run("handback")
	Expect(stopsOf(report)).To(BeEmpty())
	m.followSteps(report.Notes)
	m.expectSettings()

	By("letting CAPZ apply an inline kind that its own role lacks")
	var roles rbacv1.ClusterRoleList
	Expect(m.Client.List(ctx, &roles, client.HasLabels{"cluster.x-k8s.io/aggregate-to-capz-manager"})).To(Succeed())
	Expect(roles.Items).To(ContainElement(HaveField("Rules", ConsistOf(And(
		HaveField("Resources", ConsistOf("publicipaddresses")), HaveField("Verbs", ContainElement("patch")))))))
})
