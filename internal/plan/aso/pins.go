package aso

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Pins tie each manifest to the ID that it had when it was last applied, so that an edit cannot move a resource. They
// are stored as the record's defaults, under each manifest's Key and under the keys below.
type Pins map[string]string

const (
	// mainKey is for the main manifest, whatever its name.
	mainKey = "main"
	// removedPrefix begins the key of a manifest that has left the spec, until its resource is gone.
	removedPrefix = "removed/"

	// The last two keep what a deletion must know about the control plane, which may go first.
	clusterPolicyKey = "clusterPolicy"
	clusterKey       = "cluster"
)

// Key is the same for a manifest at every version.
func (n Name) Key() string { return n.Kind + "/" + n.Name }

func pinsOf(p *Plan) Pins {
	pins := Pins{}
	for _, r := range p.Resources {
		pins.Set(r.Name, r.ID)
	}
	if p.Main != nil {
		pins[mainKey] = p.Main.ID.String()
	}
	return pins
}

// Of is the ID of a manifest's resource, or empty.
func (p Pins) Of(name Name) arm.ID { return arm.ID(p[name.Key()]) }

// Set pins a manifest.
func (p Pins) Set(name Name, id arm.ID) { p[name.Key()] = id.String() }

// Main is the ID of the main manifest's resource, or empty.
func (p Pins) Main() arm.ID { return arm.ID(p[mainKey]) }

// ClusterPolicy is, in a pool, the reconcile policy that the AKS cluster last had.
func (p Pins) ClusterPolicy() Policy { return cmp.Or(Policy(p[clusterPolicyKey]), PolicyManage) }

// SetClusterPolicy stores what ClusterPolicy returns.
func (p Pins) SetClusterPolicy(policy Policy) { p[clusterPolicyKey] = string(policy) }

// Cluster is, in an AzureASOManagedCluster, the ID of the AKS cluster unless that is only borrowed.
func (p Pins) Cluster() arm.ID { return arm.ID(p[clusterKey]) }

// SetCluster stores what Cluster returns.
func (p Pins) SetCluster(id arm.ID) {
	if id != "" {
		p[clusterKey] = id.String()
	}
}

// Pin is a manifest, and the ID that it had.
type Pin struct {
	Name Name
	ID   arm.ID
	key  string
}

func (p Pins) all() []Pin {
	var pins []Pin
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if key == clusterKey || key == clusterPolicyKey {
			continue
		}
		kind, name, _ := strings.Cut(strings.TrimPrefix(key, removedPrefix), "/")
		pins = append(pins, Pin{Name: Name{Kind: kind, Name: name}, ID: arm.ID(p[key]), key: key})
	}
	return pins
}

// Removed are the manifests that have left the spec.
func (p Pins) Removed() []Pin {
	return slices.DeleteFunc(p.all(), func(pin Pin) bool { return !pin.removed() })
}

// KeepRemoved remembers a manifest that has left the spec.
func (p Pins) KeepRemoved(pin Pin) { p[removedPrefix+pin.Name.Key()] = pin.ID.String() }

// Forget drops a pin.
func (p Pins) Forget(pin Pin) { delete(p, pin.key) }

func (pin Pin) removed() bool { return strings.HasPrefix(pin.key, removedPrefix) }

// Displaced are the earlier pins whose manifests lead elsewhere in the plan, or have left it with their resources.
func (p *Plan) Displaced(earlier Pins) []Pin {
	return slices.DeleteFunc(earlier.all(), func(pin Pin) bool {
		if now, listed := p.Pins[pin.key]; listed {
			return pin.ID.Is(arm.ID(now))
		}
		return p.At(pin.ID) != nil
	})
}

// CheckNotMoved halts if the manifest of a displaced pin is still in the spec.
func (p *Plan) CheckNotMoved(pin Pin) error {
	now, listed := p.Pins[pin.key]
	if !listed || pin.removed() {
		return nil
	}
	subject := pin.Name.String()
	if pin.key == mainKey {
		subject = "the first manifest of kind " + p.Main.Kind
	}
	// The outermost resource that differs is the one that was edited.
	was := pin.ID
	is := arm.ID(now)
	for !was.Parent().Is(is.Parent()) && was.Parent() != "" && is.Parent() != "" {
		was = was.Parent()
		is = is.Parent()
	}
	from := was.Label()
	to := is.Label()
	if strings.EqualFold(from, to) {
		from = "subscription " + was.Subscription()
		to = "subscription " + is.Subscription()
	}
	return outcome.Block(infrav1.PlaceChangedReason,
		"%s has changed from %s to %s, but Azure resources cannot move or be renamed; "+
			"restore its name, azureName, owner or subscription", subject, from, to)
}

// CheckNotRenamed halts if one edit has removed a manifest and added another of its kind. That looks like a rename,
// and would delete the resource.
func (p *Plan) CheckNotRenamed(pin Pin, earlier Pins) error {
	if pin.removed() {
		return nil // an earlier edit removed it
	}
	for _, r := range p.Resources {
		if earlier.Of(r.Name) == "" && r.Kind == pin.Name.Kind && !r.kind.replaceable {
			return outcome.Block(infrav1.PlaceChangedReason,
				"%s took the place of %s, and Azure cannot rename a resource; "+
					"restore the name or set azureName to %q. "+
					"To delete %s, remove it in an edit of its own",
				r.Name, pin.Name.Name, pin.ID.Name(), pin.ID.Label())
		}
	}
	return nil
}
