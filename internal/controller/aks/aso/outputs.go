package aso

import (
	"context"
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

func (m *manifests) writer() output.Writer {
	w := output.Writer{
		Client:  m.env.Kube.Client,
		Secrets: m.request.Kube.Secrets,
		Owner:   m.object,
		Cluster: m.request.Cluster.Name,
	}
	for _, head := range kinds.HeadsOf(m.object) {
		w.Predecessors = append(w.Predecessors, head.Name)
	}
	return w
}

// writeOutputs writes the values that operatorSpec asks of the resources that are ready, apart from kubeconfigs. It
// adds to the result what went wrong.
func (m *manifests) writeOutputs(ctx context.Context, planned *aso.Plan, result *converge.Result) {
	for _, resource := range planned.Resources {
		if ready, _ := readiness(*result, resource.ID); !ready {
			continue
		}
		for _, o := range resource.Outputs {
			if o.IsKubeconfig() {
				continue
			}
			value := o.Source.In(result.Observed.Get(resource.ID))
			if value == "" {
				result.Notes = append(result.Notes, fmt.Sprintf(
					"key %s of %s is not written, because %s has no %s: turn that on, or remove it from operatorSpec",
					o.Key, o.Store, resource.ID.Label(), o.Source))
			} else if err := m.writeOutput(ctx, o, value); err != nil {
				result.Err = err // it outranks any wait, which may be for this very output
			}
		}
	}
}

func (m *manifests) writeOutput(ctx context.Context, o aso.Output, value string) error {
	if o.Store.Kind == aso.SecretKind {
		return m.writer().Secret(ctx, o.Store.Name, map[string][]byte{o.Key: []byte(value)})
	}
	return m.writer().ConfigMap(ctx, o.Store.Name, map[string]string{o.Key: value})
}
