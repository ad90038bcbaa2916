package handback

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

// managerWith returns a manager whose container has these fields.
func managerWith(fields string) installation.Manager {
	GinkgoHelper()
	deployment, err := manifest.As[appsv1.Deployment](
		parse("Deployment", "spec: {template: {spec: {containers: [{name: manager, "+fields+"}]}}}"))
	Expect(err).NotTo(HaveOccurred())
	return installation.Manager{Deployment: deployment}
}

// handbackOf returns a handback that has read these objects, and ASO's settings with this endpoint.
func handbackOf(endpoint string, plans ...*objectPlan) *handback {
	h := &handback{state: newState(), settings: settings{aso: map[string][]byte{asoEndpoint: []byte(endpoint)}}}
	h.state.plans = plans
	return h
}

var _ = Describe("CAPZ is installed with", func() {
	inCloud := func(name string) *objectPlan {
		return planned(infrav1.AzureClusterKind, "demo", cluster("azureEnvironment: "+name), nil)
	}

	It("no variable if nothing differs from its defaults", func() {
		h := handbackOf("", inCloud("AzurePublicCloud"))
		h.settings.manager = new(managerWith("args: ['--diagnostics-address=:8443', --feature-gates=ASOAPI=true]"))
		Expect(h.variables()).To(BeEmpty())
	})

	It("the manager's gates, diagnostics and subscription", func() {
		h := handbackOf("")
		h.settings.manager = new(managerWith(`env: [{name: AZURE_SUBSCRIPTION_ID, value: ours}], args: [
			'--diagnostics-address=:8080', --insecure-diagnostics, '--feature-gates=ASOAPI=false,EdgeZone=true']`))
		Expect(h.variables()).To(Equal(map[string]string{
			"AZURE_SUBSCRIPTION_ID_B64": "b3Vycw==",
			"CAPZ_DIAGNOSTICS_ADDRESS":  ":8080",
			"CAPZ_INSECURE_DIAGNOSTICS": "true",
			"EXP_ASO_API":               "false",
			"EXP_EDGEZONE":              "true",
		}))
	})

	It("the endpoints of the clusters' cloud, although ASO has no settings yet", func() {
		Expect(handbackOf("", inCloud("AzureChinaCloud")).variables()).To(Equal(map[string]string{
			"AZURE_AUTHORITY_HOST":            "https://login.chinacloudapi.cn/",
			"AZURE_RESOURCE_MANAGER_ENDPOINT": "https://management.chinacloudapi.cn/",
			"AZURE_RESOURCE_MANAGER_AUDIENCE": "https://management.core.chinacloudapi.cn/",
		}))
	})

	DescribeTable("the gate for an internal load balancer", func(kind infrav1.LBType, needed bool) {
		p := &objectPlan{state: newState()}
		p.checkLoadBalancers(infrav1.NetworkSpec{
			APIServerLB: &infrav1.LoadBalancerSpec{Type: kind, FrontendIPs: make([]infrav1.FrontendIP, 2)},
		})
		turnedOn := (&handback{state: p.state}).variables()["EXP_APISERVER_ILB"] == "true"
		Expect(turnedOn).To(Equal(needed))
	},
		Entry("if a public one has a second frontend", infrav1.LBTypePublic, true),
		Entry("not if a private one has", infrav1.LBTypeInternal, false),
	)

	It("one cloud, and a second is a stop", func() {
		const china = "https://management.chinacloudapi.cn"
		Expect(handbackOf(china, inCloud("AzureChinaCloud")).checkClouds()).To(BeEmpty())
		Expect(handbackOf(china, inCloud("AzurePublicCloud")).checkClouds()).To(stopAt("ASO serves one cloud"))
		Expect(handbackOf("", inCloud("AzureChinaCloud"), inCloud("AzurePublicCloud")).checkClouds()).
			To(stopAt("is in AzureChinaCloud, and AzureCluster team/demo is in AzurePublicCloud"))
	})

	It("the CRDs of the inline kinds that its ASO lacks, also where only a template has one", func() {
		p := planned(infrav1.AzureASOManagedClusterTemplateKind, "demo", `spec: {template: {spec: {resources: [
			{apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup},
			{apiVersion: network.azure.com/v1api20240301, kind: PublicIPAddress},
			{apiVersion: containerregistry.azure.com/v1api20230701, kind: Registry}]}}}`, nil)
		Expect((&handback{state: p.state}).variables()).To(Equal(map[string]string{
			"ADDITIONAL_ASO_CRDS": "network.azure.com/PublicIPAddress;containerregistry.azure.com/Registry",
		}))
	})
})

var _ = It("A handback names what the user has added to the manager, without its values", func() {
	Expect(additionsTo(managerWith(`args: [--leader-elect=true, --watch-filter=team],
		env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}},
			{name: HTTPS_PROXY, value: "http://user:password@proxy"}],
		volumeMounts: [{name: azure-identity-token}, {name: authority}]`))).
		To(Equal([]string{"the flag --watch-filter", "the variable HTTPS_PROXY", "the volume authority"}))
})

var _ = It("A handback stops at a manager that may be CAPZ", func() {
	h := &handback{managers: []installation.Manager{managerWith("image: example.com/provider")}}
	Expect(h.checkManagers()).To(stopAt("cannot be identified as CAPZ or as capaz"))
})

var _ = It("A handback's steps end with a turnback only where a takeover has left ASO", func() {
	h := handbackOf("")
	Expect(h.instructions()).NotTo(ContainElement(ContainSubstring("turnback")))
	h.settings.hasASO = true
	steps := h.instructions()
	Expect(steps[len(steps)-1]).To(HaveSuffix("`capaz turnback --apply`"))
})

var _ = DescribeTable("CAPZ is given rights on an inline kind by its plural", func(kind, resource string) {
	Expect(roleFor([]string{"network.azure.com/" + kind}).Rules).To(ConsistOf(And(
		HaveField("APIGroups", ConsistOf("network.azure.com")), HaveField("Resources", ConsistOf(resource)))))
},
	Entry(nil, "RouteTable", "routetables"),
	Entry(nil, "PublicIPAddress", "publicipaddresses"),
	Entry(nil, "PublicIPPrefix", "publicipprefixes"),
	Entry(nil, "Registry", "registries"),
)
