package gate

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Each of these calls the manager's client, and explains its error.

func (c gatedClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return c.explain(obj, c.Client.Create(ctx, obj, opts...))
}

func (c gatedClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return c.explain(obj, c.Client.Update(ctx, obj, opts...))
}

func (c gatedClient) Patch(ctx context.Context, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
	return c.explain(obj, c.Client.Patch(ctx, obj, p, opts...))
}

func (c gatedClient) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return c.explain(obj, c.Client.Apply(ctx, obj, opts...))
}

func (c gatedClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return c.explain(obj, c.Client.Delete(ctx, obj, opts...))
}

func (c gatedClient) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	return c.explain(obj, c.Client.DeleteAllOf(ctx, obj, opts...))
}

func (c gatedClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c gatedClient) SubResource(name string) client.SubResourceClient {
	return gatedSubResource{SubResourceClient: c.Client.SubResource(name), client: c}
}

type gatedSubResource struct {
	client.SubResourceClient
	client gatedClient
}

func (s gatedSubResource) Get(ctx context.Context, obj, sub client.Object, opts ...client.SubResourceGetOption) error {
	return s.client.explain(obj, s.SubResourceClient.Get(ctx, obj, sub, opts...))
}

func (s gatedSubResource) Create(
	ctx context.Context, obj, sub client.Object, opts ...client.SubResourceCreateOption,
) error {
	return s.client.explain(obj, s.SubResourceClient.Create(ctx, obj, sub, opts...))
}

func (s gatedSubResource) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	return s.client.explain(obj, s.SubResourceClient.Update(ctx, obj, opts...))
}

func (s gatedSubResource) Patch(
	ctx context.Context, obj client.Object, p client.Patch, opts ...client.SubResourcePatchOption,
) error {
	return s.client.explain(obj, s.SubResourceClient.Patch(ctx, obj, p, opts...))
}

func (s gatedSubResource) Apply(
	ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption,
) error {
	return s.client.explain(obj, s.SubResourceClient.Apply(ctx, obj, opts...))
}
