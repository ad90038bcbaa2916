package handback

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
)

// completers say, for each kind, how an object must change and what stands in the way.
var completers = map[string]func(*item) error{
	infrav1.AzureClusterIdentityKind:             typed(completeIdentity),
	infrav1.AzureClusterKind:                     typed(completeCluster),
	infrav1.AzureClusterTemplateKind:             typed(completeClusterTemplate),
	infrav1.AzureMachineKind:                     typed(completeMachine),
	infrav1.AzureMachineTemplateKind:             typed(completeMachineTemplate),
	infrav1.AzureMachinePoolKind:                 typed(completePool),
	infrav1.AzureMachinePoolMachineKind:          asItIs,
	infrav1.AzureManagedClusterKind:              asItIs,
	infrav1.AzureManagedControlPlaneKind:         typed(completeControlPlane),
	infrav1.AzureManagedControlPlaneTemplateKind: typed(completeControlPlaneTemplate),
	infrav1.AzureManagedMachinePoolKind:          typed(completeAgentPool),
	infrav1.AzureManagedMachinePoolTemplateKind:  typed(completeAgentPoolTemplate),
	infrav1.AzureASOManagedClusterKind:           examineInline,
	infrav1.AzureASOManagedControlPlaneKind:      examineInline,
	infrav1.AzureASOManagedMachinePoolKind:       examineInline,
}

func asItIs(*item) error { return nil }

// fleet is all of the provider's objects, each with what must change in it.
type fleet struct {
	items []*item
	// clusters are the Clusters that they belong to.
	clusters []*migrate.Object

	owners map[client.ObjectKey]*capi.Cluster
	pools  map[client.ObjectKey]*capi.MachinePool
	// tags are the additional tags of each Cluster's AzureCluster or control plane.
	tags map[client.ObjectKey]infrav1.Tags
	// onGroups has the Clusters in which a role with no scope applies to their groups only.
	onGroups map[client.ObjectKey]bool
	// keyPatched has the Clusters whose class sets the SSH key of its machine templates.
	keyPatched map[client.ObjectKey]bool
	// settings are the variables that CAPZ must be installed with.
	settings map[string][]string
}

func (h *handback) survey(ctx context.Context) (*fleet, error) {
	f := &fleet{
		owners: map[client.ObjectKey]*capi.Cluster{}, pools: map[client.ObjectKey]*capi.MachinePool{},
		tags: map[client.ObjectKey]infrav1.Tags{}, onGroups: map[client.ObjectKey]bool{}, settings: map[string][]string{},
	}
	clusters, err := h.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	for _, obj := range clusters {
		cluster, err := manifest.As[capi.Cluster](obj)
		if err != nil {
			return nil, err
		}
		if ref := cluster.Spec.InfrastructureRef; ref.Group() == infrav1.GroupVersion.Group && completers[ref.Kind] != nil {
			f.clusters, f.owners[client.ObjectKeyFromObject(obj)] = append(f.clusters, obj), cluster
		}
	}
	if err := h.surveyClasses(ctx, f); err != nil {
		return nil, err
	}
	pools, err := h.List(ctx, schema.GroupVersionKind{Group: capi.Group, Kind: "MachinePool"})
	if err != nil {
		return nil, err
	}
	for _, obj := range pools {
		pool, err := manifest.As[capi.MachinePool](obj)
		if err != nil {
			return nil, err
		}
		f.pools[client.ObjectKeyFromObject(obj)] = pool
	}

	// The kinds that have a cluster's tags come first, since its machines need those.
	first := []string{infrav1.AzureClusterKind, infrav1.AzureManagedControlPlaneKind}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(completers)), func(kind string) bool { return slices.Contains(first, kind) })
	for _, kind := range append(first, others...) {
		objects, err := h.List(ctx, infrav1.GroupVersion.WithKind(kind))
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			i, err := f.examine(obj)
			if err != nil {
				return nil, err
			}
			f.items = append(f.items, i)
		}
	}
	return f, nil
}

func (f *fleet) examine(obj *migrate.Object) (i *item, err error) {
	i = &item{fleet: f, stored: obj, wanted: obj.DeepCopy()}
	if i.record, err = record.Read(obj); err == nil {
		err = completers[obj.GetKind()](i)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", migrate.Label(obj), err)
	}
	fillRequired(i.wanted)
	if policy, _ := claims.PolicyOf(obj); claims.KeepsAll(obj) || policy == infrav1.DeletionPolicyKeepGroup {
		i.stop("protect the resources with a lock in Azure, and remove the annotation "+infrav1.DeletionPolicyAnnotation,
			"has the deletion policy %q, which CAPZ would ignore", obj.GetAnnotations()[infrav1.DeletionPolicyAnnotation])
	}
	return i, nil
}

func (f *fleet) needs(variable, value string) {
	if !slices.Contains(f.settings[variable], value) {
		f.settings[variable] = append(f.settings[variable], value)
	}
}

func (f *fleet) stops() (stops migrate.Stops) {
	for _, i := range f.items {
		stops = append(stops, i.stops...)
	}
	return stops
}

func (f *fleet) warnings() (warnings []string) {
	for _, i := range f.items {
		warnings = append(warnings, i.warnings...)
	}
	return warnings
}

// rehearse has the API server judge each edit, so that none is refused once capaz has stopped.
func (h *handback) rehearse(ctx context.Context) (stops migrate.Stops, _ error) {
	for _, i := range h.fleet.items {
		if !i.changed() {
			continue
		}
		err := h.Client.Patch(ctx, i.wanted.DeepCopy(), client.MergeFrom(i.stored), client.DryRunAll)
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			stops = append(stops, migrate.Stop{Problem: i.sentence("cannot take its defaults: %v", err), Remedy: "correct what the API server names"})
		} else if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("trying out the edit of %s: %w", migrate.Label(i.stored), err)
		}
	}
	return stops, nil
}
