package capi

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SetReplicas stores spec.replicas, if it differs. A pool that changed since it was read gives a
// conflict, so a count that a person has just taken back is never overwritten.
func (p *MachinePool) SetReplicas(ctx context.Context, c client.Writer, replicas int32) error {
	if p.Spec.Replicas == replicas {
		return nil
	}
	err := p.patch(ctx, c, map[string]any{
		"metadata": map[string]any{"resourceVersion": p.ResourceVersion},
		"spec":     map[string]any{"replicas": replicas},
	})
	if err == nil {
		p.Spec.Replicas = replicas
	}
	return err
}

// SetAnnotation stores an annotation, if it differs. An empty value removes it.
func (p *MachinePool) SetAnnotation(ctx context.Context, c client.Writer, key, value string) error {
	if was, ok := p.Annotations[key]; was == value && ok == (value != "") {
		return nil
	}
	var stored *string
	if value != "" {
		stored = &value
	}
	return p.patch(ctx, c, map[string]any{"metadata": map[string]any{"annotations": map[string]*string{key: stored}}})
}

func (p *MachinePool) patch(ctx context.Context, c client.Writer, change map[string]any) error {
	body, err := json.Marshal(change)
	if err != nil {
		return err
	}
	patched := reference(p, p.APIVersion, "MachinePool")
	if err := c.Patch(ctx, patched, client.RawPatch(types.MergePatchType, body)); err != nil {
		return fmt.Errorf("updating MachinePool %s: %w", p.Name, err)
	}
	p.ResourceVersion = patched.GetResourceVersion()
	p.Annotations = patched.GetAnnotations()
	return nil
}

// Delete asks Cluster API to drain and remove the machine. One that is gone already is no error.
func (m *Machine) Delete(ctx context.Context, c client.Writer) error {
	err := c.Delete(ctx, reference(m, m.APIVersion, "Machine"), client.Preconditions{UID: &m.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Machine %s: %w", m.Name, err)
	}
	return nil
}

// reference addresses an object at the API version at which it was read, because that version is known to be served.
func reference(obj client.Object, apiVersion, kind string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	u.SetNamespace(obj.GetNamespace())
	u.SetName(obj.GetName())
	return u
}
