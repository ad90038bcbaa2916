package plan

import (
	"cmp"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const (
	previewAKSVersion = "2025-10-02-preview"
	managedSubnetPin  = "subnet.name"
	clonedFrom        = clusterv1.TemplateClonedFromNameAnnotation
)

// ControlPlane is all that the plan of an AzureManagedControlPlane rests on, apart from what is in Azure.
type ControlPlane struct {
	// Object is never changed.
	Object *infrav1.AzureManagedControlPlane
	// ClusterName and the ranges are the owning Cluster's.
	ClusterName              string
	PodRanges, ServiceRanges []string

	DefaultSubscription string
	// Defaults are those in the object's record.
	Defaults map[string]string
	// Pools are created together with the cluster, and count for nothing once it exists.
	Pools []AgentPool
	// Inputs reads what the patches refer to.
	Inputs aso.Inputs
}

// managedLayout is a control plane with every value resolved. Its group and network are planned as
// those of an AzureCluster with one subnet.
type managedLayout struct {
	*layout
	plane   ControlPlane
	managed infrav1.AzureManagedControlPlaneSpec
	live    aks.Cluster
}

// Place is where the spec says that the cluster lives.
func (c ControlPlane) Place() (record.Place, error) {
	place := c.place()
	var p problems
	if p.checkPlaceAs(place, "spec.resourceGroupName", managedNetworkField); p.err != nil {
		return record.Place{}, p.err
	}
	return place, nil
}

func (c ControlPlane) place() record.Place {
	spec := c.Object.Spec
	group := cmp.Or(spec.ResourceGroupName, c.ClusterName)
	return record.Place{
		Cloud:        cmp.Or(string(spec.AzureEnvironment), arm.Public.Name),
		Subscription: cmp.Or(spec.SubscriptionID, c.DefaultSubscription),
		Location:     spec.Location,
		Group:        group,
		NetworkGroup: cmp.Or(spec.VirtualNetwork.ResourceGroup, group),
		Network:      cmp.Or(spec.VirtualNetwork.Name, c.Object.Name),
	}
}

// ID names the AKS cluster.
func (c ControlPlane) ID() arm.ID {
	place := c.place()
	return arm.GroupID(place.Subscription, place.Group).Child(arm.ManagedClusters, c.Object.Name)
}

// SubnetName names the cluster's subnet as the control plane last accepted it.
func (c ControlPlane) SubnetName() string {
	return cmp.Or(c.Defaults[managedSubnetPin], c.Object.Spec.VirtualNetwork.Subnet.Name, nameOrTemplate(c.Object.Name, c.Object.Annotations))
}

// NodeGroup names the node resource group that a new cluster gets.
func (c ControlPlane) NodeGroup() string {
	return cmp.Or(c.Object.Spec.NodeResourceGroupName, "MC_"+c.place().Group+"_"+c.Object.Name+"_"+c.Object.Spec.Location)
}

// nameOrTemplate is the default that CAPZ stored in a template, and so in all that was made from it.
func nameOrTemplate(name string, annotations map[string]string) string {
	return cmp.Or(annotations[clonedFrom], name)
}

func (c ControlPlane) apiVersion() string {
	if c.Object.Spec.EnablePreviewFeatures {
		return previewAKSVersion
	}
	return ""
}

func (c ControlPlane) layout(seen converge.Observed) *managedLayout {
	l := &managedLayout{plane: c, managed: c.Object.Spec, layout: &layout{
		draft: newDraft(c.place(), c.Defaults, seen), name: c.Object.Name, extra: tags(c.Object.Spec.AdditionalTags),
	}}
	l.live = l.aksCluster(c.ID())
	return l
}

func (d *draft) aksCluster(id arm.ID) aks.Cluster {
	cluster, err := aks.ReadCluster(d.seen.Get(id))
	d.fail(err)
	return cluster
}

// Check finds what is wrong with the spec, as far as that needs no look at Azure.
func (c ControlPlane) Check() error {
	l := c.layout(unseen{})
	if l.checkManagedSize(); l.err == nil {
		l.resolveManagedNetwork()
		l.checkManagedSpec()
	}
	return l.err
}

// Graph lists the control plane's resources. Check must have passed.
func (c ControlPlane) Graph(seen converge.Observed) (converge.Graph, error) {
	l := c.layout(seen)
	l.resolveManagedNetwork()
	l.pins[roleScopePin] = l.roleScope(c.history())
	l.checkManagedRanges()
	l.addManagedNetwork()
	l.addManagedCluster()
	l.addFleetMember()
	l.addClusterExtensions()
	l.noteTags(l.extra)
	return l.graph()
}

// Remains lists what the control plane may have left in Azure, less what goes with the AKS cluster. No spec is
// too bad for it. With adopt, an AKS cluster of that name is the control plane's even without its tags.
func (c ControlPlane) Remains(adopt bool) converge.Plan {
	return func(seen converge.Observed) (converge.Graph, error) {
		l := c.layout(wellNamed{seen})
		l.resolveManagedNetwork()
		l.addManagedNetwork()
		l.addFleetMember()
		graph := l.remains()
		if plausible(c.ID()) {
			graph.Resources = append(graph.Resources, converge.Resource{ID: c.ID(), Adopt: adopt})
		}
		return graph, nil
	}
}
