package aso

import (
	"cmp"
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

func (s poolSteps) Deletion(_ context.Context, v *lifecycle.Visit[*pool], homes lifecycle.Homes) (lifecycle.Deletion, error) {
	p := poolPass{newPass(s.shared, v)}
	p.claimFirstPool()
	deletion, policy := p.deletion(), p.clusterPolicy(lifecycle.HomeOf[*controlPlane](homes))
	deletion.AgentPools = &lifecycle.AgentPools{
		Borrowed: policy == aso.PolicySkip,
		Detached: policy != aso.PolicySkip && policy != aso.PolicyManage,
	}
	return deletion, nil
}

// claimFirstPool enters a pool that the cluster's creation may have made, and that no pass has seen since.
func (p poolPass) claimFirstPool() {
	id, heads := p.pinned(mainPin), kinds.HeadsOf(p.Object)
	i := slices.IndexFunc(heads, func(h aso.Head) bool { return id.Is(p.pinned(kinds.ManifestKey(h.Name))) })
	if id != "" && i >= 0 && !p.Record.Provisioned() && !p.Record.Deleting() && !p.Record.Released(id) {
		p.Record.Inherit(record.Entry{ID: id, Unverified: true, Terms: record.Terms{Credential: heads[i].Credential}})
	}
}

// clusterPolicy is the reconcile policy of the control plane's AKS cluster or, if that has gone, what it last was.
func (p poolPass) clusterPolicy(cp *controlPlane) aso.Policy {
	if cp != nil {
		for _, head := range kinds.HeadsOf(cp) {
			if head.Kind == aso.ClusterKind {
				return head.Policy
			}
		}
	}
	return cmp.Or(aso.Policy(p.Record.Defaults()[policyPin]), aso.PolicyManage)
}
