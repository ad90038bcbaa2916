package record

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Ref names a Kubernetes object.
type Ref struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Key is the reference in the form that clients take.
func (r Ref) Key() types.NamespacedName { return types.NamespacedName(r) }

// Place is where in Azure an object lives.
type Place struct {
	Cloud        string `json:"cloud"`
	Subscription string `json:"subscription"`
	Location     string `json:"location"`
	Group        string `json:"group"`
	NetworkGroup string `json:"networkGroup"`
	Network      string `json:"network"`
}

// Is reports whether two places are the same. Azure ignores case in all the fields.
func (p Place) Is(other Place) bool {
	return strings.EqualFold(p.Cloud, other.Cloud) &&
		strings.EqualFold(p.Subscription, other.Subscription) &&
		strings.EqualFold(p.Location, other.Location) &&
		strings.EqualFold(p.Group, other.Group) &&
		strings.EqualFold(p.NetworkGroup, other.NetworkGroup) &&
		strings.EqualFold(p.Network, other.Network)
}

// GroupID is the ID of the object's resource group.
func (p Place) GroupID() arm.ID { return arm.GroupID(p.Subscription, p.Group) }

// NetworkGroupID is the ID of the resource group that has the network.
func (p Place) NetworkGroupID() arm.ID { return arm.GroupID(p.Subscription, p.NetworkGroup) }

// NetworkID is the ID of the virtual network.
func (p Place) NetworkID() arm.ID { return p.NetworkGroupID().Child(arm.Networks, p.Network) }
