package aso

import (
	"context"
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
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
		values, err := m.outputValues(ctx, resource, *result)
		if err != nil {
			result.Err = err
			continue
		}
		for _, o := range resource.Outputs {
			value, isDue := values[o.Source]
			if !isDue {
				continue
			}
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

// outputValues returns the values of those outputs of a resource that are to be written now.
func (m *manifests) outputValues(
	ctx context.Context, resource *aso.Resource, result converge.Result,
) (map[aso.Source]string, error) {
	values, err := m.sharedKeys(ctx, resource, result)
	if err != nil {
		return nil, err
	}
	live := result.Observed.Get(resource.ID)
	for _, o := range resource.Outputs {
		switch {
		case o.IsKubeconfig(), o.IsSharedKey():
		case o.Source == aso.EndpointAddress:
			values[o.Source], err = m.endpointAddress(ctx, live)
		default:
			values[o.Source] = o.Source.In(live)
		}
	}
	return values, err
}

func (m *manifests) endpointAddress(ctx context.Context, endpoint arm.Live) (string, error) {
	id, err := arm.ParseID(firstText(endpoint, "properties.networkInterfaces[].id"))
	if err != nil {
		return "", nil //nolint:nilerr // An endpoint without an interface has no address.
	}
	nic, err := m.engine(ctx).Observe(ctx, id)
	return firstText(nic, "properties.ipConfigurations[].properties.privateIPAddress"), err
}

func firstText(live arm.Live, path string) string {
	body, _ := jsondoc.Decode(live.Body) // what does not exist has no values
	for _, value := range jsondoc.All(body, path) {
		if text, isText := value.(string); isText {
			return text
		}
	}
	return ""
}

func (m *manifests) writeOutput(ctx context.Context, o aso.Output, value string) error {
	if o.Store.Kind == aso.SecretKind {
		return m.writer().Secret(ctx, o.Store.Name, map[string][]byte{o.Key: []byte(value)})
	}
	return m.writer().ConfigMap(ctx, o.Store.Name, map[string]string{o.Key: value})
}
