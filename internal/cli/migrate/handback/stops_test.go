package handback

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// These specs have the stops that test/adoption does not reach with the command.
func TestHandback(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Handback")
}

const subscription = "11111111-2222-3333-4444-555555555555"

var group = arm.GroupID(subscription, "demo")

// recorded is the record of an object that capaz has finished.
func recorded(defaults map[string]string, owned ...arm.ID) *record.Record {
	r := &record.Record{}
	r.SetPlace("demo", record.Place{
		Cloud:        arm.Public.Name,
		Subscription: subscription,
		Location:     "westus2",
		Group:        "demo",
		NetworkGroup: "demo",
		Network:      "demo-vnet",
	})
	r.SignedInAs(record.Ref{Namespace: "team", Name: "identity"})
	r.SetDefaults(defaults)
	r.MarkProvisioned()
	for _, id := range owned {
		r.Enter(id, record.Terms{})
	}
	return r
}

// planned returns the plan for an object of the Cluster demo, and of a MachinePool in the zones 2 and 1. The record
// may be nil.
func planned(kind, name, body string, r *record.Record) *objectPlan {
	GinkgoHelper()
	objects, err := manifest.Parse(fmt.Appendf(nil, `---
{apiVersion: %s, kind: %s, metadata: {namespace: team, name: %s, labels: {%s: demo},
  ownerReferences: [{apiVersion: %s/v1beta2, kind: MachinePool, name: pool}]}, %s}`,
		infrav1.GroupVersion, kind, name, capi.ClusterNameLabel, capi.Group, body))
	Expect(err).NotTo(HaveOccurred())
	if r != nil {
		Expect(record.Write(objects[0], r)).To(Succeed())
	}
	pool := &capi.MachinePool{}
	pool.Spec.FailureDomains = []string{"2", "1"}
	s := newState()
	s.pools[client.ObjectKey{Namespace: "team", Name: "pool"}] = pool
	p, err := s.planObject(objects[0])
	Expect(err).NotTo(HaveOccurred())
	return p
}

func cluster(fields string) string {
	return "spec: {location: westus2, subscriptionID: " + subscription + ", identityRef: {name: identity}, " +
		fields + "}"
}

func stopAt(problem string) OmegaMatcher {
	return ConsistOf(And(HaveField("Problem", ContainSubstring(problem)), HaveField("Remedy", Not(BeEmpty()))))
}

var _ = DescribeTable("A handback stops at", func(kind, name, body string, r *record.Record, problem string) {
	Expect(planned(kind, name, body, r).stops).To(stopAt(problem))
},
	Entry("no identity", infrav1.AzureClusterKind, "demo",
		"spec: {location: westus2, subscriptionID: "+subscription+"}", nil, "has no identityRef"),
	Entry("a long name", infrav1.AzureClusterKind, "a23456789012345678901234567890123456789012345",
		cluster("resourceGroup: demo"), nil, "a name that CAPZ refuses"),
	Entry("an invalid spec", infrav1.AzureClusterKind, "demo", cluster("networkSpec: {vnet: {cidrBlocks: [none]}}"),
		nil, "is not valid"),
	Entry("many outbound addresses", infrav1.AzureClusterKind, "demo",
		cluster("networkSpec: {nodeOutboundLB: {frontendIPsCount: 17}}"), nil, "takes at most 16"),
	Entry("a long outbound idle timeout", infrav1.AzureClusterKind, "demo",
		cluster("networkSpec: {nodeOutboundLB: {idleTimeoutInMinutes: 31}}"), nil,
		"31 in nodeOutboundLB.idleTimeoutInMinutes"),
	Entry("a machine's role that is not on record", infrav1.AzureMachineKind, "worker",
		"spec: {providerID: 'azure:///some', identity: SystemAssigned}", nil, "role assignment is not on record"),
	Entry("a huge data disk", infrav1.AzureMachineKind, "worker",
		"spec: {dataDisks: [{nameSuffix: data, diskSizeGB: 32768}]}", nil, "data disk of 32768 GB"),
	Entry("a pool's security type", infrav1.AzureMachinePoolKind, "pool",
		"spec: {template: {securityProfile: {securityType: TrustedLaunch}}}", nil,
		"securityProfile that CAPZ cannot apply"),
	Entry("a pool's zones in another order", infrav1.AzureMachinePoolKind, "pool", "spec: {}",
		recorded(map[string]string{"zones": "1,2"}, group.Child(arm.ScaleSets, "pool")),
		"has zones that its MachinePool lists otherwise"),
	Entry("a fleet member of another name", infrav1.AzureManagedControlPlaneKind, "other",
		cluster("version: v1.33.2, fleetsMember: {managerName: fleet, managerResourceGroup: theirs}"), nil,
		"is in a fleet"),
	Entry("an AKS network of another range", infrav1.AzureManagedControlPlaneKind, "demo",
		cluster("version: v1.33.2, virtualNetwork: {cidrBlock: 10.0.0.0/8}"),
		recorded(map[string]string{"vnet.cidrBlocks": "10.224.0.0/12"}, group.Child(arm.Networks, "demo-vnet")),
		"in place of Azure's 10.224.0.0/12"),
	Entry("a template's fleet member", infrav1.AzureManagedControlPlaneTemplateKind, "demo",
		"spec: {template: {"+cluster("version: v1.33.2, fleetsMember: {name: member}")+"}}", nil,
		"has spec.template.spec.fleetsMember.name, which CAPZ lacks"),
	Entry("a template with no version", infrav1.AzureManagedControlPlaneTemplateKind, "demo",
		"spec: {template: {"+cluster("")+"}}", nil, "has no spec.template.spec.version"),
	Entry("an inline version below the one that runs", infrav1.AzureASOManagedControlPlaneKind, "demo",
		"spec: {version: v1.32.1}, status: {version: v1.33.2}", nil, "would ask AKS for a downgrade"),
)

// A plan would refuse or complete most of these, which come of a network as it was found in Azure.
var _ = DescribeTable("A handback stops at a network with", func(network, problem string) {
	p := planned(infrav1.AzureManagedClusterKind, "demo", "spec: {networkSpec: "+network+"}", nil)
	spec, err := manifest.As[infrav1.AzureCluster](p.stored)
	Expect(err).NotTo(HaveOccurred())
	p.checkSubnets(spec.Spec.NetworkSpec)
	p.checkLoadBalancers(spec.Spec.NetworkSpec)
	Expect(p.stops).To(stopAt(problem))
},
	Entry("no security group", "{apiServerLB: {}, subnets: [{name: nodes, role: node}]}",
		`no security group on subnet "nodes"`),
	Entry("a subnet outside its range",
		"{vnet: {cidrBlocks: [10.0.0.0/16]}, subnets: [{cidrBlocks: [10.0.1.0/24, 10.1.0.0/24]}]}",
		"the range 10.1.0.0/24"),
	Entry("SSH on another port",
		"{subnets: [{securityGroup: {securityRules: [{name: allow_ssh, destinationPorts: '2222'}]}}]}",
		"not for port 22"),
	Entry("two subnets for the control plane",
		"{subnets: [{role: control-plane}, {role: cluster}]}", "several subnets with the role"),
	Entry("one outbound address of several",
		"{nodeOutboundLB: {frontendIPs: [{name: demo-frontEnd-1}]}}", "began with several addresses"),
)

var _ = Describe("A handback", func() {
	balancer := group.Child(arm.LoadBalancers, "demo-public-lb")

	It("stops at a default rule that was narrowed in Azure", func() {
		r := recorded(map[string]string{"defaultRule/allow_ssh": "narrowed"}, group)
		Expect(planned(infrav1.AzureClusterKind, "demo", cluster(""), r).stops).
			To(ContainElement(HaveField("Problem", ContainSubstring("allow_ssh narrowed or deleted"))))
	})

	It("stops at someone else's load balancer, bastion and private endpoint", func() {
		target := group.Child(arm.Networks, "some").String()
		spec := cluster(`bastionSpec: {azureBastion: {name: bastion}},
			networkSpec: {subnets: [{name: nodes, role: node, privateEndpoints: [
			{name: endpoint, privateLinkServiceConnections: [{privateLinkServiceID: "` + target + `"}]}]}]}`)
		Expect(planned(infrav1.AzureClusterKind, "demo", spec, recorded(nil, group)).stops).To(ConsistOf(
			HaveField("Problem", ContainSubstring("demo-public-lb, which is not its own")),
			HaveField("Problem", ContainSubstring("bastion, which is not its own")),
			HaveField("Problem", ContainSubstring("endpoint, which is not its own"))))
	})

	It("passes a cluster that a takeover has recorded and capaz has not yet seen", func() {
		r := recorded(nil, group)
		r.SignedInAs(record.Ref{})
		Expect(planned(infrav1.AzureClusterKind, "demo", cluster(""), r).stops).To(BeEmpty())
	})

	It("names a subnet that CAPZ will leave in someone's network", func() {
		r := recorded(nil, group, balancer)
		r.Inherit(record.Entry{ID: group.Child(arm.Networks, "demo-vnet").Child(arm.Subnets, "nodes"), Guest: true})
		p := planned(infrav1.AzureClusterKind, "demo", cluster(""), r)
		Expect(p.stops).To(BeEmpty())
		Expect(p.warnings).To(ConsistOf(ContainSubstring("made subnet nodes, which CAPZ will take for someone else's")))
	})

	It("waits for a creation or an update, and not for what is merely broken", func() {
		const status = "spec: {}, status: {ready: true, conditions: [{type: Ready, status: 'False', severity: %s, " +
			"message: resizing}]}"
		work := func(severity string, r *record.Record) string {
			return planned(infrav1.AzureMachineKind, "worker", fmt.Sprintf(status, severity), r).workInProgress()
		}
		Expect(work("Info", nil)).To(Equal("is busy: resizing"))
		Expect(work("Error", nil)).To(BeEmpty())
		creating := recorded(nil)
		creating.Inherit(record.Entry{ID: balancer, Pending: true})
		Expect(work("Error", creating)).To(Equal("is creating " + balancer.Label()))
	})
})
