package converge

import (
	"context"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// This file reads what package ownership needs to prove that a cluster's cloud provider made a resource.

// RecordServiceBalancers notes on the record which of the cloud provider's load balancers serve this cluster's nodes
// and no others. Only their backend pools prove that, and those are empty by the time that the cluster is deleted.
func (e *Engine) RecordServiceBalancers(ctx context.Context) error {
	if err := e.begin(ctx); err != nil {
		return err
	}
	group := e.record.Place().GroupID()
	balancers, err := rules.ListBalancers(ctx, e.reads.clients.of(group), group)
	if err != nil {
		return err
	}
	balancers = filter(balancers, func(live arm.Live) bool {
		return !e.record.Has(live.ID) && e.judge.MayBeFromCloudProvider(live)
	})
	for _, id := range e.record.Balancers() {
		e.record.NoteBalancer(id, containsID(balancers, id))
	}
	for _, balancer := range balancers {
		backends, err := e.inspector.backendsOf(ctx, balancer)
		if err != nil {
			return err
		}
		if backends.Ours || backends.Others {
			e.record.NoteBalancer(balancer.ID, !backends.Others)
		}
	}
	return e.store.SaveRecord(ctx)
}

// backendsOf finds out whose nodes a load balancer sends traffic to.
func (i inspector) backendsOf(ctx context.Context, balancer arm.Live) (ownership.Backends, error) {
	claims, err := i.claimsWithin(ctx, balancer.ID.Group())
	if err != nil {
		return ownership.Backends{}, err
	}
	var backends ownership.Backends
	var unclaimed []arm.Live
	for _, id := range rules.ReadBalancer(balancer).Backends {
		if i.judge.IsOurNode(byID(id), claims) {
			backends.Ours = true
		} else {
			unclaimed = addOnce(unclaimed, byID(id))
		}
	}

	unclaimed, err = i.reads.stillThere(ctx, unclaimed) // their tags may tell whose they are
	if err != nil {
		return ownership.Backends{}, err
	}
	for _, node := range unclaimed {
		if i.judge.IsOurNode(node, claims) {
			backends.Ours = true
		} else {
			backends.Others = true
		}
	}
	return backends, nil
}

// enterFromCloudProvider puts on the record those resources of a group's list that are provably from this cluster's
// cloud provider.
func (s sweep) enterFromCloudProvider(ctx context.Context, id arm.ID, listed []arm.Live, isOurs bool) error {
	candidates := s.judge.CloudProviderCandidates(listed)
	if len(candidates) == 0 {
		return nil
	}
	group, err := s.describeGroup(ctx, id, listed, isOurs)
	if err != nil {
		return err
	}
	if err := s.reads.readFresh(ctx, candidates); err != nil {
		return err
	}
	if err := s.reads.confirmAbsent(candidates); err != nil {
		return err
	}
	for _, candidate := range candidates {
		proved, err := s.prove(ctx, s.reads.Get(candidate), group)
		if err != nil {
			return err
		}
		if proved {
			s.record.Enter(candidate, record.Terms{ByName: true, Credential: s.record.Entry(id).Credential})
		}
	}
	return nil
}

func (s sweep) describeGroup(ctx context.Context, id arm.ID, listed []arm.Live, isOurs bool) (ownership.Group, error) {
	claims, err := s.inspector.claimsWithin(ctx, id)
	if err != nil {
		return ownership.Group{}, err
	}
	group := ownership.Group{Ours: isOurs, Alone: s.judge.AloneIn(listed, claims)}
	if s.judge.NameIsShared(claims) {
		return group, nil
	}
	mayBeOfSameName := func(live arm.Live) bool { return s.judge.MayBeOfSameName(live, claims) }
	ofSameName, err := s.reads.stillThere(ctx, filter(listed, mayBeOfSameName))
	if err != nil {
		return ownership.Group{}, err
	}
	group.NameIsUnique = len(ofSameName) == 0
	return group, nil
}

func (s sweep) prove(ctx context.Context, live arm.Live, group ownership.Group) (bool, error) {
	if !rules.IsBalancer(live.ID) {
		return s.judge.ProvesAttachment(live, group), nil
	}
	if !s.judge.MayProveBalancer(live) {
		return false, nil
	}
	backends, err := s.inspector.backendsOf(ctx, live)
	if err != nil {
		return false, err
	}
	return s.judge.ProvesBalancer(live, backends, group), nil
}
