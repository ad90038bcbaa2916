package aso

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// firstPools are the agent pools that an AKS cluster is created with, since it cannot exist without one.
func (p controlPlanePass) firstPools(ctx context.Context, main *aso.Resource, version string) ([]*aso.Resource, error) {
	objects, err := list(ctx, p.Gate, []*gate.Kind{kinds.InlinePool}, lifecycle.OfSameCluster(p.Object)...)
	if err != nil {
		return nil, err
	}
	var pools []*aso.Resource
	for _, obj := range slices.DeleteFunc(objects, func(obj object) bool { return deleted(obj) }) {
		if copied, err := p.isCopy(ctx, obj); err != nil {
			return nil, err
		} else if copied {
			continue
		}
		r, err := p.firstPool(ctx, obj, version)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", label(obj), err)
		}
		if r.ID.Parent().Is(main.ID) && r.Policy != aso.PolicySkip {
			pools = append(pools, r)
		}
	}
	if !slices.ContainsFunc(pools, wantsSystem) {
		return nil, noSystemPool()
	}
	return pools, nil
}

// isCopy reports whether a pool's MachinePool refers to another object.
func (p controlPlanePass) isCopy(ctx context.Context, obj object) (bool, error) {
	owner, err := p.MachinePoolOf(ctx, obj)
	return owner != nil && owner.Spec.Template.Spec.InfrastructureRef.Name != obj.GetName(), err
}

func noSystemPool() error {
	return outcome.Block(infrav1.WaitingForSystemPoolReason,
		"AKS needs a system pool; create a MachinePool whose %s has a %s with mode System", infrav1.AzureASOManagedMachinePoolKind, aso.PoolKind)
}

func (p controlPlanePass) firstPool(ctx context.Context, obj object, clusterVersion string) (*aso.Resource, error) {
	owner, err := p.MachinePoolOf(ctx, obj)
	if err != nil {
		return nil, err
	}
	if owner == nil {
		return nil, lifecycle.NoOwner("MachinePool")
	}
	spec, _ := obj.Inline()
	_, m, err := parse(spec, aso.PoolKind)
	if err != nil {
		return nil, err
	}
	if err := imposeOnPool(m, owner); err != nil {
		return nil, err
	}
	r, err := p.namespace(ctx).Translate(m)
	if err != nil {
		return nil, err
	}
	r.Body.Set(countPath, scaleOf(r, owner).Count(aks.Pool{}))

	switch version := r.Body.Text(poolVersionPath); {
	case aks.Newer(version, clusterVersion):
		return nil, outcome.Block(infrav1.InvalidSpecReason, "version %.40s is above the control plane's %.40s; lower it, or raise that", version, clusterVersion)
	case recordOf(obj).Defaults()[mainPin] != r.ID.String():
		// Until then, deleting the object would leave its pool behind.
		return nil, outcome.Block(infrav1.WaitingForSystemPoolReason, "waiting for it to be accepted; its Ready condition says how that stands")
	}
	return r, nil
}

// addProfiles puts the pools in the cluster's creation, and that after all that they refer to.
func (p controlPlanePass) addProfiles(node *converge.Resource, main *aso.Resource, pools []*aso.Resource, problem error) {
	var profiles []any
	for _, r := range pools {
		profiles = append(profiles, r.Profile())
		node.After = append(node.After, slices.DeleteFunc(r.Node().After, main.ID.Is)...)
		p.awaitOthers(node, r.Needs)
	}
	main.Body.Set("properties.agentPoolProfiles", profiles)
	if problem != nil {
		node.Awaits = cmp.Or(node.Awaits, lifecycle.HaltOf(problem))
	}
}
