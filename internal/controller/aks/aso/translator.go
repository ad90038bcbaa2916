package aso

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// Translator gives the resources of a cluster that does not exist yet, for planning without a manager.
type Translator struct {
	Namespace aso.Namespace
	Cluster   *capi.Cluster

	pools []*aso.Resource
}

// Infrastructure translates an AzureASOManagedCluster.
func (t *Translator) Infrastructure(obj *cluster) ([]*aso.Resource, error) {
	all, _, err := t.translate(obj, "", nil)
	return all, err
}

// Pool translates an AzureASOManagedMachinePool.
func (t *Translator) Pool(obj *pool, owner *capi.MachinePool) ([]*aso.Resource, error) {
	all, main, err := t.translate(obj, aso.PoolKind, func(m *aso.Manifest) error { return imposeOnPool(m, owner) })
	if err == nil {
		main.Body.Set(countPath, scaleOf(main, owner).Count(aks.Pool{}))
		t.pools = append(t.pools, main)
	}
	return all, err
}

// ControlPlane translates an AzureASOManagedControlPlane. Call it after Pool.
func (t *Translator) ControlPlane(obj *controlPlane) ([]*aso.Resource, error) {
	all, main, err := t.translate(obj, aso.ClusterKind, func(m *aso.Manifest) error { return imposeOnCluster(m, obj, t.Cluster) })
	if err == nil && main.Policy != aso.PolicySkip && !slices.ContainsFunc(t.pools, wantsSystem) {
		err = noSystemPool()
	}
	return all, err
}

func (t *Translator) translate(obj object, mainKind string, impose func(*aso.Manifest) error) (all []*aso.Resource, main *aso.Resource, err error) {
	spec, _ := obj.Inline()
	manifests, first, err := parse(spec, mainKind)
	if err == nil && first != nil {
		err = impose(first)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, m := range manifests {
		r, err := t.Namespace.Translate(m)
		if err != nil {
			return nil, nil, err
		}
		if err := checkAmong(r, all, first); err != nil {
			return nil, nil, err
		}
		if all = append(all, r); m == first {
			main = r
		}
	}
	return all, main, nil
}
