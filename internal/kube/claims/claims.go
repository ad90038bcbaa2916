// Package claims answers which objects have an Azure resource on record, over all kinds.
package claims

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Index reads the claims from the caches. A kind that is not served has no objects. One that is served and
// cannot be read gives an error, together with the claims of the other kinds.
type Index struct {
	Reader client.Reader
	// Kinds are those with records that this manager serves.
	Kinds []*gate.Kind
	// Asker is the object whose claims are marked as its own.
	Asker metav1.Object
	// Key is the one with which the manager signs records.
	Key record.Key
}

// On lists the claims on a resource: verified ones first, and then by the age of their objects.
func (x Index) On(ctx context.Context, id arm.ID) ([]record.Claim, error) {
	return x.find(ctx, id, holdersOf(id.Type()), id.Is)
}

// Within is On for a resource and all that lies in it.
func (x Index) Within(ctx context.Context, id arm.ID) ([]record.Claim, error) {
	among := holdersOf(id.Type())
	if id.Type() == arm.Groups {
		among = x.Kinds
	}
	return x.find(ctx, id, among, func(other arm.ID) bool { return other.Is(id) || other.Within(id) })
}

// holdersOf are the kinds that can have a type on record. Asking no others lets a manager that may read only
// machines, as under HyperShift, still run them.
func holdersOf(t arm.Type) []*gate.Kind {
	switch t {
	case arm.VMs, arm.NetworkInterfaces, arm.Disks, arm.AvailabilitySets, arm.InboundNATRules:
		return []*gate.Kind{kinds.AzureMachine}
	case arm.ScaleSets:
		return []*gate.Kind{kinds.AzureMachinePool}
	case arm.LoadBalancers:
		return []*gate.Kind{kinds.AzureCluster, kinds.AzureMachine}
	case arm.PublicIPs, arm.DNSZones:
		return append([]*gate.Kind{kinds.AzureCluster, kinds.AzureMachine}, kinds.ASO...)
	case arm.ManagedClusters, arm.AgentPools:
		return append([]*gate.Kind{kinds.AzureManagedControlPlane, kinds.AzureManagedMachinePool}, kinds.ASO...)
	default:
		return append([]*gate.Kind{kinds.AzureCluster, kinds.AzureManagedControlPlane}, kinds.ASO...)
	}
}

type holder struct {
	kind *gate.Kind
	client.Object
}

func (x Index) find(
	ctx context.Context, id arm.ID, among []*gate.Kind, matches func(arm.ID) bool,
) ([]record.Claim, error) {
	var holders []holder
	var unread error
	for _, kind := range among {
		if !slices.Contains(x.Kinds, kind) {
			continue
		}
		objects, err := kinds.List(ctx, x.Reader, kind,
			client.MatchingFields{kinds.ByResource: id.Key()}, client.UnsafeDisableDeepCopy, gate.WithUndecodable)
		unread = cmp.Or(unread, err)
		for _, obj := range objects {
			holders = append(holders, holder{kind, obj})
		}
	}
	slices.SortStableFunc(holders, func(a, b holder) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	})

	var verified, unverified []record.Claim
	for _, h := range holders {
		for _, c := range Of(h.kind.Name, h, x.Key) {
			c.Own = h.GetUID() == x.Asker.GetUID()
			switch {
			case !matches(c.ID):
			case c.Unverified:
				unverified = append(unverified, c)
			default:
				verified = append(verified, c)
			}
		}
	}
	return append(verified, unverified...), unread
}

// Of lists the claims of one object. A record that cannot be read has none.
func Of(kind string, obj metav1.Object, key record.Key) []record.Claim {
	r, _ := record.ReadSigned(obj, key)
	// A claim that nothing verifies counts across namespaces if its object has been provisioned. A managed pool's does
	// not, because the pool's control plane speaks for the AKS cluster.
	provisioned := kind != kinds.AzureManagedMachinePool.Name && kinds.Provisioned(obj)
	var claims []record.Claim
	for _, entry := range r.Entries() {
		kept := KeepsAll(obj) || entry.Keep
		claims = append(claims, record.Claim{
			ID: entry.ID, Kind: kind, Object: record.Ref{Namespace: obj.GetNamespace(), Name: obj.GetName()},
			Cluster: r.Cluster(), Unverified: entry.Unverified, Provisioned: provisioned,
			Kept: kept, Leaving: obj.GetDeletionTimestamp() != nil && !kept && !r.KeptWithCluster(),
		})
	}
	return claims
}
