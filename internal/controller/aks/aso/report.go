package aso

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

var conditionTypes = map[arm.Type]string{
	arm.Groups:            infrav1.ResourceGroupReadyCondition,
	arm.Networks:          infrav1.VNetReadyCondition,
	arm.Subnets:           infrav1.SubnetsReadyCondition,
	arm.NATGateways:       infrav1.NATGatewaysReadyCondition,
	arm.BastionHosts:      infrav1.BastionHostReadyCondition,
	arm.PrivateEndpoints:  infrav1.PrivateEndpointsReadyCondition,
	arm.ManagedClusters:   infrav1.ManagedClusterRunningCondition,
	arm.AgentPools:        infrav1.AgentPoolsReadyCondition,
	arm.FleetMembers:      infrav1.FleetReadyCondition,
	arm.ClusterExtensions: infrav1.AKSExtensionsReadyCondition,
}

// report sets the conditions and status.resources. What the pass could not look at stays as it was.
func (p *pass[T]) report(result converge.Result) {
	p.Report(result, conditionTypes)

	var statuses []infrav1.ResourceStatus
	add := func(h aso.Head, ready bool) {
		statuses = append(statuses, infrav1.ResourceStatus{
			Resource: infrav1.StatusResource{Group: h.Group, Version: h.Version, Kind: h.Kind, Name: h.Name.Name}, Ready: ready,
		})
	}
	for _, head := range kinds.HeadsOf(p.Object) {
		ready, known := readiness(result, p.pinned(kinds.ManifestKey(head.Name)))
		add(head, !deleted(p.Object) && (ready || !known && isReady(p.Object, head.Name)))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Record.Defaults())) {
		if id := p.pinned(key); p.Record.Has(id) && strings.HasPrefix(key, removedPin) {
			add(aso.Identify(nameIn(key), p.Record.Entry(id).APIVersion), false)
		}
	}
	_, status := p.Object.Inline()
	status.Resources = statuses
}

func readiness(result converge.Result, id arm.ID) (ready, known bool) {
	i := slices.IndexFunc(result.Resources, func(s converge.Status) bool { return s.ID.Is(id) })
	return i >= 0 && result.Resources[i].Halt == nil, i >= 0
}

func (p *pass[T]) writer() output.Writer {
	w := output.Writer{
		Client: p.Client, Secrets: p.Secrets, Owner: p.Object, OwnerKind: kindOf(p.Object), Cluster: p.Cluster.Name,
	}
	for _, head := range kinds.HeadsOf(p.Object) {
		w.Predecessors = append(w.Predecessors, head.Name)
	}
	return w
}

func isKubeconfig(o aso.Output) bool {
	return o.Source == aso.AdminCredentials || o.Source == aso.UserCredentials
}

// writeOutputs hands on the values of the resources that are ready, and adds to the result what went wrong.
func (p *pass[T]) writeOutputs(ctx context.Context, w *work, result *converge.Result) {
	for _, r := range w.resources {
		if ready, _ := readiness(*result, r.ID); !ready {
			continue
		}
		for _, o := range r.Outputs {
			if isKubeconfig(o) {
				continue
			}
			var err error
			switch value := o.Source.In(result.Observed.Get(r.ID)); {
			case value == "":
				result.Notes = append(result.Notes, fmt.Sprintf(
					"key %s of %s is not written, because %s has no %s: turn that on, or remove it from operatorSpec", o.Key, o.Store, r.ID.Label(), o.Source))
			case o.Store.Kind == aso.SecretKind:
				err = p.writer().Secret(ctx, o.Store.Name, map[string][]byte{o.Key: []byte(value)})
			default:
				err = p.writer().ConfigMap(ctx, o.Store.Name, map[string]string{o.Key: value})
			}
			// It outranks any wait, which may be for this very output.
			result.Err = cmp.Or(err, result.Err)
		}
	}
}
