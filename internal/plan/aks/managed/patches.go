package managed

import (
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// Input is the result of reading a Secret or a ConfigMap. Data is nil if it does not exist. A failed read is data too,
// so that it stops only the step of the plan that needs the input.
type Input struct {
	Data map[string]string
	Err  error
}

// UnreadInputs lists the Secrets and ConfigMaps that the patches refer to and that Inputs lacks. The patches after one
// that waits for an input are not searched. So add these to Inputs and ask again, until the list is empty.
func (c ControlPlane) UnreadInputs() []aso.Store {
	var unread []aso.Store
	patches := c.patches(func(store aso.Store) (map[string]string, error) {
		input, read := c.Inputs[store]
		if !read && !slices.Contains(unread, store) {
			unread = append(unread, store)
		}
		return input.Data, input.Err
	})
	_, _ = patches.Apply(struct{}{}) // Graph reports what is wrong with the patches
	return unread
}

// patch applies the spec's patches to the model of the AKS cluster.
func (c ControlPlane) patch(model aksCluster) (aso.Body, error) {
	return c.patches(func(store aso.Store) (map[string]string, error) {
		input, read := c.Inputs[store]
		if !read {
			return nil, fmt.Errorf("%s was not read before planning", store)
		}
		return input.Data, input.Err
	}).Apply(model)
}

func (c ControlPlane) patches(inputs aso.Inputs) aso.Patches {
	return aso.Patches{
		Kind:   aso.ClusterKind,
		Field:  "spec.asoManagedClusterPatches",
		Texts:  c.Object.Spec.ASOManagedClusterPatches,
		Inputs: inputs,
	}
}

// patch applies the spec's patches to the model of the agent pool. They cannot have inputs.
func (p AgentPool) patch(model aksPool) (aso.Body, error) {
	return aso.Patches{
		Kind:  aso.PoolKind,
		Field: "spec.asoManagedClustersAgentPoolPatches",
		Texts: p.Object.Spec.ASOManagedClustersAgentPoolPatches,
	}.Apply(model)
}

// setOrOmit sets a property of a patched body, or removes it if the value is empty.
func setOrOmit(body aso.Body, property, value string) {
	if value != "" {
		body.Set("properties."+property, value)
		return
	}
	properties, _ := body["properties"].(map[string]any)
	delete(properties, property)
}
