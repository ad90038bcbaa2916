package lifecycle

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// Homes are the objects of its cluster whose deletion policy an object follows.
type Homes struct {
	objects []client.Object
	// missing is set if one has gone, or may have.
	missing bool
}

// HomeOf is the home of a type, or nil.
func HomeOf[H client.Object](homes Homes) (none H) {
	for _, obj := range homes.objects {
		if home, ok := obj.(H); ok {
			return home
		}
	}
	return none
}

// findHomes reads them from the API server if live is set, since a cache could miss a policy that was set a moment ago.
func (v *Visit[T]) findHomes(ctx context.Context, live bool) (homes Homes, _ error) {
	for _, kind := range relationOf(v.kind).homes {
		if v.Cluster != nil && !relationOf(kind).refIn(v.Cluster).Is(kind.Group, kind.Name) {
			continue
		}
		home, err := v.findHome(ctx, kind, live)
		switch {
		case err != nil:
			return Homes{}, err
		case home == nil:
			homes.missing = true
		default:
			homes.objects = append(homes.objects, home)
		}
	}
	return homes, nil
}

func (v *Visit[T]) findHome(ctx context.Context, kind *gate.Kind, live bool) (client.Object, error) {
	home, err := v.env.SiblingOf(ctx, kind, v.Object, v.Cluster)
	if home == nil || !live {
		return home, err
	}
	return kinds.Get(ctx, v.env.Gate.Live(), kind, client.ObjectKeyFromObject(home))
}

// followHomes notes in the record whether the policy of a home keeps the object's resources, since a home
// can go first. A change is stored at once: Azure may be out of reach, and the home may be waiting for it.
func (v *Visit[T]) followHomes(ctx context.Context) error {
	homes, err := v.findHomes(ctx, false)
	if err != nil {
		return err
	}
	was := v.Record.KeptWithCluster()
	keeps := homes.missing && was || slices.ContainsFunc(homes.objects, func(h client.Object) bool { return claims.KeepsAll(h) })
	v.Record.FollowCluster(keeps)
	if keeps != was && (v.Record.Pinned() || slices.Contains(v.Object.GetFinalizers(), v.finalizer)) {
		return v.save(ctx)
	}
	return nil
}

// byCaution orders the policies from the one that deletes most.
var byCaution = []infrav1.DeletionPolicy{
	"", infrav1.DeletionPolicyDeleteGroup, infrav1.DeletionPolicyDelete, infrav1.DeletionPolicyKeepGroup, infrav1.DeletionPolicyKeepAll,
}

// policy is the object's own, or else the most cautious of its homes'. A home's counts only when the whole
// cluster ends: scaling down must not leave VMs behind. Marked is when the deletion was asked for.
func (v *Visit[T]) policy(ctx context.Context, homes Homes, marked time.Time) (infrav1.DeletionPolicy, error) {
	policy, err := claims.PolicyOf(v.Object)
	if policy != "" || err != nil {
		return policy, err
	}
	if homes.missing && v.Record.KeptWithCluster() {
		return infrav1.DeletionPolicyKeepAll, nil
	}
	for _, home := range homes.objects {
		ending := aks.Going(v.Cluster) || home.GetDeletionTimestamp() != nil
		if !ending && claims.KeepsAll(home) {
			if ending, err = v.env.NamespaceIsGoing(ctx, v.Object.GetNamespace(), marked); err != nil {
				return "", err
			}
		}
		if !ending {
			continue
		}
		theirs, err := claims.PolicyOf(home)
		if err != nil {
			return "", err
		}
		if slices.Index(byCaution, theirs) > slices.Index(byCaution, policy) {
			policy = theirs
		}
	}
	return policy, nil
}

// WouldBeKept reports whether deleting the object now would leave its resources in Azure.
func (v *Visit[T]) WouldBeKept(ctx context.Context, marked time.Time) (bool, error) {
	homes, err := v.findHomes(ctx, true)
	if err != nil {
		return false, err
	}
	policy, err := v.policy(ctx, homes, marked)
	return policy == infrav1.DeletionPolicyKeepAll, err
}

func groupPolicyOf(policy infrav1.DeletionPolicy) converge.GroupPolicy {
	switch policy {
	case infrav1.DeletionPolicyKeepGroup:
		return converge.GroupNever
	case infrav1.DeletionPolicyDeleteGroup:
		return converge.GroupWithContents
	default:
		return converge.GroupIfAllOurs
	}
}
