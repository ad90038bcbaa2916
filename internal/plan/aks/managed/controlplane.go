// Package managed plans the resources of an AzureManagedControlPlane and an AzureManagedMachinePool. Package aks has
// the decisions that these kinds share with the ASO kinds.
package managed

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const previewAPIVersion = "2025-10-02-preview"

var tagsPath = plan.SpecPath.Child("additionalTags")

// PlacePaths are the fields in which an AzureManagedControlPlane states its place.
var PlacePaths = plan.PlacePaths{Group: plan.SpecPath.Child("resourceGroupName"), Network: networkPath}

// ControlPlane is all that the plan of an AzureManagedControlPlane depends on, apart from what is in Azure.
type ControlPlane struct {
	// Object is never changed.
	Object *infrav1.AzureManagedControlPlane
	// ClusterName and the ranges are the owning Cluster's.
	ClusterName              string
	PodRanges, ServiceRanges []string

	DefaultSubscription string
	// Defaults are those in the object's record.
	Defaults map[string]string
	// Pools are created together with the cluster. They are ignored once it exists.
	Pools []AgentPool
	// Inputs are the Secrets and ConfigMaps that the patches refer to. UnreadInputs says which those are.
	Inputs map[aso.Store]Input
}

// Place is where the spec puts the cluster.
func (c ControlPlane) Place() (record.Place, error) {
	place := c.place()
	if err := PlacePaths.Check(place); err != nil {
		return record.Place{}, err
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

// NodeGroup names the node resource group that a new cluster gets.
func (c ControlPlane) NodeGroup() string {
	spec := c.Object.Spec
	return cmp.Or(spec.NodeResourceGroupName, "MC_"+c.place().Group+"_"+c.Object.Name+"_"+spec.Location)
}

// defaultName is the name of the object's template, if it has one, or else its own. CAPZ stores such defaults in the
// template, so all objects that are made from it have the same.
func defaultName(meta metav1.ObjectMeta) string {
	return cmp.Or(meta.Annotations[clusterv1.TemplateClonedFromNameAnnotation], meta.Name)
}

// apiVersion is empty for the default version.
func (c ControlPlane) apiVersion() string {
	if c.Object.Spec.EnablePreviewFeatures {
		return previewAPIVersion
	}
	return ""
}

func (c ControlPlane) roleScope() rolescope.Evidence {
	return rolescope.Evidence{
		Defaults:       c.Defaults,
		AKSCluster:     c.ID(),
		AdditionalTags: plan.Tags(c.Object.Spec.AdditionalTags),
	}
}

// Check checks all of the spec that can be checked without Azure.
func (c ControlPlane) Check() error {
	d := c.newDraft(plan.NewDraft(c.place(), c.Defaults, plan.Unobserved{}))
	d.checkSize()
	if err := d.Err(); err != nil {
		return err
	}
	d.resolveNetwork()
	d.checkSpec()
	return d.Err()
}

// Graph lists the control plane's resources. Check must have passed.
func (c ControlPlane) Graph(seen graph.Observed) (graph.Graph, error) {
	d := c.newDraft(plan.NewDraft(c.place(), c.Defaults, seen))
	d.resolveNetwork()
	c.roleScope().Pin(d.Draft)
	d.checkNetworkAgainstAzure()
	d.addNetwork()
	d.addCluster()
	d.addFleetMember()
	d.addExtensions()
	d.NoteReplacedTags(tagsPath, d.additionalTags)
	return d.Graph()
}

// Leftovers lists what the control plane may have left in Azure, apart from what is deleted with the AKS cluster. It
// works for any spec. With adopt, an AKS cluster of that name is the control plane's even without its tags.
func (c ControlPlane) Leftovers(adopt bool) graph.Plan {
	aksCluster := graph.Resource{ID: c.ID()}
	if adopt {
		aksCluster.Ownership = graph.ByName
	}
	return func(seen graph.Observed) (graph.Graph, error) {
		d := c.newDraft(plan.NewLeftoversDraft(c.place(), c.Defaults, seen))
		d.resolveNetwork()
		d.addNetwork()
		d.addFleetMember()
		leftovers := d.Leftovers()
		if plan.Plausible(aksCluster.ID) {
			leftovers.Resources = append(leftovers.Resources, aksCluster)
		}
		return leftovers, nil
	}
}

// draft is a control plane's plan in the making.
type draft struct {
	*plan.Draft
	facts ControlPlane
	spec  infrav1.AzureManagedControlPlaneSpec
	// name is that of the object and of the AKS cluster.
	name           string
	additionalTags plan.Tags
	live           aks.Cluster

	vnet   vnet.VNet
	subnet subnet
}

func (c ControlPlane) newDraft(base *plan.Draft) *draft {
	return &draft{
		Draft:          base,
		facts:          c,
		spec:           c.Object.Spec,
		name:           c.Object.Name,
		additionalTags: plan.Tags(c.Object.Spec.AdditionalTags),
		live:           c.readCluster(base),
	}
}

func (c ControlPlane) readCluster(d *plan.Draft) aks.Cluster {
	live, err := aks.ReadCluster(d.Observed.Get(c.ID()))
	d.Fail(err)
	return live
}
