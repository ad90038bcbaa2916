package aso

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const countPath, poolVersionPath, taintsPath = "properties.count", "properties.orchestratorVersion", "properties.nodeTaints"

type poolSteps struct{ shared }

type poolPass struct{ *pass[*pool] }

func (s poolSteps) Sync(ctx context.Context, v *lifecycle.Visit[*pool]) error {
	p := poolPass{newPass(s.shared, v)}
	owner, err := s.MachinePoolOf(ctx, v.Object)
	if err != nil {
		return err
	}
	if owner == nil {
		return lifecycle.NoOwner("MachinePool")
	}
	if err := cmp.Or(checkPartners(v.Cluster), p.read(aso.PoolKind)); err != nil {
		return err
	}
	if err := imposeOnPool(p.main, owner); err != nil {
		return err
	}
	w, err := p.prepare(ctx, false)
	if err != nil {
		return err
	}
	cp, err := p.controlPlane(ctx)
	if err != nil {
		return err
	}
	w.pins[policyPin] = string(p.clusterPolicy(cp))

	main, scale, wanted := w.main, scaleOf(w.main, owner), w.main.Body.Text(poolVersionPath)
	statedTaints := main.Body.Texts(taintsPath)
	var ahead *outcome.Halt
	var taken error
	result := p.apply(ctx, w, func(observed converge.Observed, node *converge.Resource) error {
		cluster, live, err := readPool(observed, main)
		if taken = p.taken(cp, cluster); taken != nil {
			return taken
		}
		if taints := live.TaintsToSend(statedTaints); len(taints) > 0 {
			main.Body.Set(taintsPath, taints)
		}
		var version string
		version, ahead = cluster.PoolVersion(wanted, live)
		main.Body.Set(poolVersionPath, version)
		scale.External = scale.External || autoscaledByHand(main, live)
		main.Body.Set(countPath, scale.Count(live))
		node.Awaits = cmp.Or(node.Awaits, obstacle(main, cluster, live))
		if !live.Exists() {
			node.Awaits = cmp.Or(node.Awaits, ahead)
		}
		return err
	})
	if taken != nil {
		return taken
	}

	if err := p.follow(ctx, result, main, owner); err != nil || result.Err != nil {
		return cmp.Or(result.Err, err)
	}
	if ahead != nil {
		return ahead
	}
	return nil
}

// taken halts if the AKS cluster is another Cluster's, unless the control plane means to borrow it.
// By now checkBorrowed has looked up whose it is, and has refused that of another namespace.
func (p poolPass) taken(cp *controlPlane, cluster aks.Cluster) error {
	if !cluster.Exists() || p.clusterPolicy(cp) == aso.PolicySkip {
		return nil
	}
	return p.open().Taken(cluster.Live)
}

// imposeOnPool gives the agent pool what its MachinePool decides.
func imposeOnPool(m *aso.Manifest, owner *capi.MachinePool) error {
	err := m.Impose("orchestratorVersion", aks.Bare(owner.Spec.Template.Spec.Version), "the MachinePool's version")
	if err != nil || m.IsTrue("enableAutoScaling") || owner.ReplicasManagedExternally() {
		return err
	}
	return m.Impose("count", owner.Spec.Replicas, "the MachinePool's spec.replicas")
}

func scaleOf(r *aso.Resource, owner *capi.MachinePool) aks.Scale {
	return aks.Scale{
		Replicas: owner.Spec.Replicas, External: nodes.InlineMark.ManagedByOthers(owner), Autoscaled: r.IsTrue("enableAutoScaling"),
		Min: ptr.Deref(r.Body.Count("properties.minCount"), 0), Max: ptr.Deref(r.Body.Count("properties.maxCount"), 0),
	}
}

// autoscaledByHand reports whether autoscaling is on in Azure, and the manifest leaves it so.
func autoscaledByHand(r *aso.Resource, live aks.Pool) bool {
	return live.EnableAutoScaling && !r.Has("enableAutoScaling")
}

func wantsSystem(r *aso.Resource) bool {
	return strings.EqualFold(r.Body.Text("properties.mode"), "System")
}

func readPool(observed converge.Observed, r *aso.Resource) (aks.Cluster, aks.Pool, error) {
	cluster, errCluster := aks.ReadCluster(observed.Get(r.ID.Parent()))
	live, errPool := aks.ReadPool(observed.Get(r.ID))
	return cluster, live, cmp.Or(errCluster, errPool)
}

// obstacle is why AKS would refuse any write to the pool, or nil.
func obstacle(r *aso.Resource, cluster aks.Cluster, live aks.Pool) *outcome.Halt {
	switch {
	case cluster.Doomed():
		return outcome.Block(infrav1.WaitingForControlPlaneReason,
			"%s does not exist, or is being deleted; the Ready condition of the control plane says why", r.ID.Parent().Label())
	case live.System() && r.Has("mode") && !wantsSystem(r):
		return outcome.Of(cmp.Or(cluster.CanChange(), cluster.CanSpare(live.Name)))
	}
	return outcome.Of(cluster.CanChange())
}

// follow tells Cluster API what the pool is like in Azure.
func (p poolPass) follow(ctx context.Context, result converge.Result, main *aso.Resource, owner *capi.MachinePool) error {
	cluster, live, err := readPool(result.Observed, main)
	if err != nil || cluster.Stopped() { // its counts are zero, which is nobody's wish
		return err
	}
	if err := nodes.InlineMark.Follow(ctx, p.Client, owner, main.IsTrue("enableAutoScaling") || autoscaledByHand(main, live), live); err != nil {
		return err
	}
	if owner.ReplicasManagedExternally() {
		p.LookAgainWithin(4 * p.Pace.Lag()) // no watch sees nodes come and go
	}
	matches, _ := readiness(result, main.ID)
	if changing := result.Observed.Get(main.ID).Busy() && !matches; changing || !live.Exists() || cluster.Doomed() {
		return nil
	}

	ids, err := nodes.ProviderIDs(ctx, p.clients[main.ID.Key()], cluster, live)
	if err != nil {
		return err
	}
	status := &p.Object.Status
	p.Object.Spec.ProviderIDList, status.Replicas = ids, new(int32(len(ids)))
	if result.Err == nil {
		status.Ready, status.Initialization.Provisioned = true, true
	}
	return nil
}
