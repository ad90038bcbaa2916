package offline

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

func (s *clusterPlanner) planASO(ctx context.Context, obj *unstructured.Unstructured) {
	s.refuseMachines()
	s.azure = newSubscription(map[string]*Object{}) // the resources get no tags, so clusters of one name may share them
	planeObject := s.controlPlane()
	infra := decoded[infrav1.AzureASOManagedCluster](s, obj, infrav1.AzureASOManagedClusterKind)
	plane := decoded[infrav1.AzureASOManagedControlPlane](s, planeObject, infrav1.AzureASOManagedControlPlaneKind)
	if infra == nil || plane == nil || !s.enabled(kinds.ASOCluster, obj) {
		return
	}
	// Each object's manifests may refer to the others', so all are admitted before any is translated.
	s.admit(infra, nil)
	s.admit(plane, nil)
	var pools []asoPool
	for _, p := range s.pools() {
		agents := decoded[infrav1.AzureASOManagedMachinePool](s, p.object, infrav1.AzureASOManagedMachinePoolKind)
		if agents != nil {
			s.admit(agents, p.owner)
			pools = append(pools, asoPool{report: s.about(p.object), object: agents, owner: p.owner})
		}
	}

	s.about(obj).fail(s.planASOCluster(ctx, s.about(obj), infra))
	for i := range pools {
		pools[i].report.fail(s.acceptASOPool(ctx, &pools[i], plane))
	}
	s.about(planeObject).fail(s.planASOControlPlane(ctx, s.about(planeObject), plane))
	for _, p := range pools {
		if p.planned.Plan != nil {
			s.create(p.report, p.object, p.planned.Graph)
		}
	}
}

type asoPool struct {
	report  *Object
	object  *infrav1.AzureASOManagedMachinePool
	owner   *capi.MachinePool
	planned aso.Pool
}

func (s *clusterPlanner) planASOCluster(
	ctx context.Context, report *Object, obj *infrav1.AzureASOManagedCluster,
) error {
	spec, err := aso.ReadSpec(obj.Spec.Resources, "")
	if err != nil {
		return err
	}
	planned, err := s.namespace(ctx, obj).Plan(spec)
	if err == nil {
		s.create(report, obj, planned.Graph)
	}
	return err
}

// acceptASOPool does what a pool's controller does before the AKS cluster exists. A valid pool is pinned in its
// object's record, which lets the control plane create it.
func (s *clusterPlanner) acceptASOPool(
	ctx context.Context, p *asoPool, plane *infrav1.AzureASOManagedControlPlane,
) error {
	p.planned.Settings = gather.ASOPoolSettings(p.owner)
	spec, err := aso.ReadPool(p.object.Spec.Resources, p.planned.Settings)
	if err != nil {
		return err
	}
	if p.planned.Plan, err = s.namespace(ctx, p.object).Plan(spec); err != nil {
		return err
	}
	if err := checkNotAhead(p.planned.Settings.Version, plane.Spec.Version); err != nil {
		return err
	}
	return s.writeRecord(p.object, record.Place{Cloud: arm.Public.Name}, p.planned.Plan.Pins)
}

func (s *clusterPlanner) planASOControlPlane(
	ctx context.Context, report *Object, obj *infrav1.AzureASOManagedControlPlane,
) error {
	spec, err := aso.ReadControlPlane(obj.Spec.Resources, gather.ASOClusterSettings(obj, s.cluster))
	if err != nil {
		return err
	}
	namespace := s.namespace(ctx, obj)
	var planned aso.ControlPlane
	if planned.Plan, err = namespace.Plan(spec); err != nil {
		return err
	}
	if main := planned.Plan.Main; main.Policy != aso.PolicySkip {
		// A pool that is refused has the problem. The control plane gets a note that it waits for that pool.
		planned.FirstPools, err = gather.FirstASOPools(ctx, s.planner.store, obj, namespace, main)
		planned.NoFirstPools = outcome.Of(err)
		if err == nil {
			report.fail(planned.CheckSystemPool().OrNil())
		}
	}
	s.create(report, obj, planned.Graph)
	return nil
}

// namespace takes a manifest's subscription from its credential, if that is in the files.
func (s *clusterPlanner) namespace(ctx context.Context, obj kinds.ASOObject) aso.Namespace {
	around := gather.ManifestsAround(s.planner.store, obj)
	inputs := s.inputs(ctx, obj)
	return aso.Namespace{
		Name:   obj.GetNamespace(),
		Find:   func(name aso.Name) (*aso.Manifest, error) { return around.Find(ctx, name) },
		Inputs: inputs,
		Subscription: func(m *aso.Manifest) (string, error) {
			credential, err := inputs(aso.Store{
				Kind: aso.SecretKind, Name: cmp.Or(m.Credential, identity.ASONamespaceSecret),
			})
			return cmp.Or(strings.TrimSpace(credential["AZURE_SUBSCRIPTION_ID"]), s.planner.options.Subscription), err
		},
	}
}
