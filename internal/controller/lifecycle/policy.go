package lifecycle

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
)

// byCaution orders the policies, from the one that deletes most.
var byCaution = []infrav1.DeletionPolicy{
	"",
	infrav1.DeletionPolicyDeleteGroup,
	infrav1.DeletionPolicyDelete,
	infrav1.DeletionPolicyKeepGroup,
	infrav1.DeletionPolicyKeepAll,
}

// recordParentsPolicy notes in the record whether a parent's policy keeps the object's resources, because the parent
// can go first. A change is stored at once: Azure may be out of reach, and the parent may be waiting for it.
func (r *Request) recordParentsPolicy(ctx context.Context) error {
	parents, err := r.cachedParents(ctx)
	if err != nil {
		return err
	}
	was := r.Record.KeptWithCluster()
	keepsAll := func(parent client.Object) bool { return claims.KeepsAll(parent) }
	keeps := parents.missing && was || slices.ContainsFunc(parents.objects, keepsAll)
	r.Record.SetKeptWithCluster(keeps)
	if keeps != was && (r.Record.HasPlace() || controllerutil.ContainsFinalizer(r.object, r.kind.Finalizer)) {
		return r.SaveRecord(ctx)
	}
	return nil
}

// policy is the object's own deletion policy, or else the most cautious of its parents'. Marked is when the deletion
// was asked for.
func (r *Request) policy(ctx context.Context, parents Parents, marked time.Time) (infrav1.DeletionPolicy, error) {
	policy, err := claims.PolicyOf(r.object)
	if policy != "" || err != nil {
		return policy, err
	}
	if parents.missing && r.Record.KeptWithCluster() {
		return infrav1.DeletionPolicyKeepAll, nil
	}
	for _, parent := range parents.objects {
		theirs, err := r.policyFrom(ctx, parent, marked)
		if err != nil {
			return "", err
		}
		if slices.Index(byCaution, theirs) > slices.Index(byCaution, policy) {
			policy = theirs
		}
	}
	return policy, nil
}

// policyFrom is a parent's policy if the whole cluster is being deleted, and otherwise empty, because scaling down must
// not leave VMs behind.
func (r *Request) policyFrom(
	ctx context.Context, parent client.Object, marked time.Time,
) (infrav1.DeletionPolicy, error) {
	if capi.GoneOrDeleting(r.Cluster) || parent.GetDeletionTimestamp() != nil {
		return claims.PolicyOf(parent)
	}
	if !claims.KeepsAll(parent) {
		return "", nil
	}
	if deleted, err := r.NamespaceIsDeleted(ctx, marked); !deleted {
		return "", err
	}
	return claims.PolicyOf(parent)
}

// WouldBeKept reports whether deleting the object now would leave its resources in Azure.
func (r *Request) WouldBeKept(ctx context.Context, marked time.Time) (bool, error) {
	parents, err := r.liveParents(ctx)
	if err != nil {
		return false, err
	}
	policy, err := r.policy(ctx, parents, marked)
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
