package converge

import (
	"context"
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// Claims tells which objects have a resource on record. Verified claims come first, and then those of the oldest
// objects. An error means that there may be more claims than those that are returned with it.
type Claims interface {
	On(ctx context.Context, id arm.ID) ([]record.Claim, error)
	// Within also returns the claims on all that lies inside the resource.
	Within(ctx context.Context, id arm.ID) ([]record.Claim, error)
}

// inspector fetches the reads and the claims that the judge needs in order to say whose a resource is.
type inspector struct {
	reads  *reads
	judge  *ownership.Judge
	claims Claims
	// adoptAll is the policy's AdoptAll, under which no other resource's tags matter.
	adoptAll bool
}

// readFunc is reads.read or reads.readFresh.
type readFunc func(context.Context, []arm.ID) error

// inspect reads the resources, and all that tells whose they are.
func (i inspector) inspect(ctx context.Context, resources []graph.Resource, read readFunc) error {
	var ids, mayBeOurs []arm.ID
	for _, r := range resources {
		ids = append(ids, r.ID)
		if r.Ownership == graph.Borrowed {
			continue
		}
		mayBeOurs = append(mayBeOurs, r.ID)
		if source := i.tagSource(r); source != "" {
			ids = append(ids, source)
			mayBeOurs = append(mayBeOurs, source)
		}
	}
	if err := read(ctx, ids); err != nil {
		return err
	}

	var vms []arm.ID
	for _, r := range resources {
		if vm := rules.AttachedVM(i.reads.Get(r.ID)); vm != "" {
			vms = append(vms, vm)
		}
	}
	if err := read(ctx, vms); err != nil {
		return err
	}

	if err := i.findClaims(ctx, filter(mayBeOurs, i.judge.MayBeGuest)); err != nil {
		return err
	}
	return i.findRivals(ctx, slices.Concat(mayBeOurs, vms))
}

// inspectForDeletion is inspect for a decision to delete resources or to forget them. That takes fresh reads, and
// halts until any absence is confirmed.
func (i inspector) inspectForDeletion(ctx context.Context, resources ...graph.Resource) error {
	if err := i.inspect(ctx, resources, i.reads.readFresh); err != nil {
		return err
	}
	var ids []arm.ID
	for _, r := range resources {
		ids = append(ids, r.ID)
		if source := i.tagSource(r); source != "" && i.reads.Get(r.ID).Exists() {
			ids = append(ids, source)
		}
	}
	return i.reads.confirmAbsent(ids)
}

func (i inspector) tagSource(r graph.Resource) arm.ID {
	if i.adoptAll {
		return ""
	}
	return ownership.TagSource(r)
}

// findRivals looks up the claims on those of the resources whose tags do not tell whose they are.
func (i inspector) findRivals(ctx context.Context, ids []arm.ID) error {
	for _, id := range ids {
		if !i.judge.NeedsRivals(id) {
			continue
		}
		claims, err := i.claims.On(ctx, id)
		if err != nil && !i.judge.ClusterHasOnRecord(id, claims) {
			return fmt.Errorf("cannot tell whose %s is: %w", id.Label(), err)
		}
		i.judge.NoteRivals(id, claims)
	}
	return nil
}

// findClaims looks up the claims on those of the resources for which an unverified entry is the only proof.
func (i inspector) findClaims(ctx context.Context, ids []arm.ID) error {
	for _, id := range ids {
		if !i.judge.NeedsClaims(id) {
			continue
		}
		claims, err := i.claims.On(ctx, id)
		if err != nil {
			return fmt.Errorf("cannot tell whose %s is: %w", id.Label(), err)
		}
		i.judge.NoteClaims(id, claims)
	}
	return nil
}

// claimsWithin returns the claims of other objects that count against deleting a resource or what lies in it.
func (i inspector) claimsWithin(ctx context.Context, id arm.ID) ([]record.Claim, error) {
	claims, err := i.claims.Within(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("cannot tell who else uses %s: %w", id.Label(), err)
	}
	return i.judge.ClaimsOfOthers(id, claims), nil
}
