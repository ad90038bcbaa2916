package handback

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// completers work out, for each kind, how an object must change and what stands in the way.
var completers = map[string]func(*objectPlan) error{
	infrav1.AzureClusterIdentityKind:                typed(completeIdentity),
	infrav1.AzureClusterKind:                        typed(completeCluster),
	infrav1.AzureClusterTemplateKind:                typed(completeClusterTemplate),
	infrav1.AzureMachineKind:                        typed(completeMachine),
	infrav1.AzureMachineTemplateKind:                typed(completeMachineTemplate),
	infrav1.AzureMachinePoolKind:                    typed(completePool),
	infrav1.AzureManagedControlPlaneKind:            typed(completeControlPlane),
	infrav1.AzureManagedControlPlaneTemplateKind:    typed(completeControlPlaneTemplate),
	infrav1.AzureManagedMachinePoolKind:             typed(completeAgentPool),
	infrav1.AzureManagedMachinePoolTemplateKind:     typed(completeAgentPoolTemplate),
	infrav1.AzureASOManagedClusterKind:              completeASOManaged,
	infrav1.AzureASOManagedControlPlaneKind:         completeASOManaged,
	infrav1.AzureASOManagedMachinePoolKind:          completeASOManaged,
	infrav1.AzureASOManagedClusterTemplateKind:      checkASOManagedTemplate,
	infrav1.AzureASOManagedControlPlaneTemplateKind: checkASOManagedTemplate,
	infrav1.AzureASOManagedMachinePoolTemplateKind:  checkASOManagedTemplate,
}

// kindNames lists the kinds that a handback reads: all of capaz's. Those that hold a cluster's tags come first,
// because its machines need those.
func kindNames() []string {
	names := sets.KeySet(completers).Union(sets.KeySet(lackingKinds)).Union(sets.KeySet(lackingFields))
	for _, info := range kinds.Ours {
		names.Insert(info.Kind.Name)
	}
	first := []string{infrav1.AzureClusterKind, infrav1.AzureManagedControlPlaneKind}
	return append(first, sets.List(names.Delete(first...))...)
}

// state is all of the provider's objects, each with what must change in it.
type state struct {
	plans []*objectPlan
	// clusters are the Clusters that those objects belong to.
	clusters []*migrate.Object

	typedClusters map[client.ObjectKey]*capi.Cluster
	pools         map[client.ObjectKey]*capi.MachinePool
	// tags are the additional tags of each Cluster's AzureCluster or control plane.
	tags map[client.ObjectKey]infrav1.Tags
	// grantsOnGroups has the Clusters in which a role with no scope applies to their groups only.
	grantsOnGroups map[client.ObjectKey]bool
	// keyPatched has the Clusters whose class sets the SSH key of its machine templates.
	keyPatched map[client.ObjectKey]bool
	// classes has the ClusterClass of each Cluster.
	classes map[client.ObjectKey]client.ObjectKey
	// bastionRanges has, for each AzureClusterTemplate, the ranges of the bastion's subnet in each of its clusters.
	bastionRanges map[client.ObjectKey][][]string
	// settings are the variables that CAPZ must be installed with.
	settings map[string][]string
}

func newState() *state {
	return &state{
		typedClusters:  map[client.ObjectKey]*capi.Cluster{},
		pools:          map[client.ObjectKey]*capi.MachinePool{},
		tags:           map[client.ObjectKey]infrav1.Tags{},
		grantsOnGroups: map[client.ObjectKey]bool{},
		keyPatched:     map[client.ObjectKey]bool{},
		classes:        map[client.ObjectKey]client.ObjectKey{},
		bastionRanges:  map[client.ObjectKey][][]string{},
		settings:       map[string][]string{},
	}
}

func (h *handback) readState(ctx context.Context) (*state, error) {
	s := newState()
	reads := []func(context.Context, *state) error{h.readClusters, h.readClasses, h.readPools, h.readObjects}
	for _, read := range reads {
		if err := read(ctx, s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (h *handback) readClusters(ctx context.Context, s *state) error {
	clusters, err := h.Clusters(ctx)
	if err != nil {
		return err
	}
	ours := kindNames()
	for _, obj := range clusters {
		cluster, err := manifest.As[capi.Cluster](obj)
		if err != nil {
			return err
		}
		ref := cluster.Spec.InfrastructureRef
		if ref.Group() == infrav1.GroupVersion.Group && slices.Contains(ours, ref.Kind) {
			s.clusters = append(s.clusters, obj)
			s.typedClusters[client.ObjectKeyFromObject(obj)] = cluster
		}
	}
	return nil
}

func (h *handback) readClasses(ctx context.Context, s *state) error {
	classes, err := h.List(ctx, schema.GroupVersionKind{Group: capi.Group, Kind: "ClusterClass"})
	if err != nil {
		return err
	}
	patchesKey := map[client.ObjectKey]bool{}
	for _, obj := range classes {
		class, err := manifest.AsClusterClass(obj)
		if err != nil {
			return fmt.Errorf("%s: %w", migrate.Label(obj), err)
		}
		patchesKey[client.ObjectKeyFromObject(obj)] = patchesSSHKey(class)
	}
	for _, obj := range s.clusters {
		cluster, err := manifest.AsCluster(obj)
		if err != nil {
			return fmt.Errorf("%s: %w", migrate.Label(obj), err)
		}
		s.classes[client.ObjectKeyFromObject(obj)] = cluster.GetClassKey()
		s.keyPatched[client.ObjectKeyFromObject(obj)] = patchesKey[cluster.GetClassKey()]
	}
	return nil
}

func patchesSSHKey(class *clusterv1.ClusterClass) bool {
	setsKey := func(operation clusterv1.JSONPatch) bool { return operation.Path == "/spec/template/spec/sshPublicKey" }
	for _, patch := range class.Spec.Patches {
		for _, definition := range patch.Definitions {
			if slices.ContainsFunc(definition.JSONPatches, setsKey) {
				return true
			}
		}
	}
	return false
}

func (h *handback) readPools(ctx context.Context, s *state) error {
	pools, err := h.List(ctx, schema.GroupVersionKind{Group: capi.Group, Kind: "MachinePool"})
	if err != nil {
		return err
	}
	for _, obj := range pools {
		pool, err := manifest.As[capi.MachinePool](obj)
		if err != nil {
			return err
		}
		s.pools[client.ObjectKeyFromObject(obj)] = pool
	}
	return nil
}

func (h *handback) readObjects(ctx context.Context, s *state) error {
	for _, kind := range kindNames() {
		objects, err := h.List(ctx, infrav1.GroupVersion.WithKind(kind))
		if err != nil {
			return err
		}
		for _, obj := range objects {
			p, err := s.planObject(obj)
			if err != nil {
				return err
			}
			s.plans = append(s.plans, p)
		}
	}
	return nil
}

// requireSetting notes a value that one of clusterctl's variables must have when CAPZ is installed.
func (s *state) requireSetting(variable, value string) {
	if !slices.Contains(s.settings[variable], value) {
		s.settings[variable] = append(s.settings[variable], value)
	}
}

func (s *state) stops() migrate.Stops {
	var stops migrate.Stops
	for _, p := range s.plans {
		stops = append(stops, p.stops...)
	}
	return stops
}

func (s *state) warnings() []string {
	var warnings []string
	for _, p := range s.plans {
		warnings = append(warnings, p.warnings...)
	}
	return warnings
}
