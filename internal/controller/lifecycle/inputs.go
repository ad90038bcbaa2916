package lifecycle

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// Inputs reads the Secrets and ConfigMaps, in the object's namespace, that its ASO manifests or patches name.
func (v *Visit[T]) Inputs(ctx context.Context) aso.Inputs {
	return func(store aso.Store) (map[string]string, error) {
		data, err := v.input(ctx, store)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading %s: %w", store, err)
		}
		return data, nil
	}
}

func (v *Visit[T]) input(ctx context.Context, store aso.Store) (map[string]string, error) {
	key := client.ObjectKey{Namespace: v.Object.GetNamespace(), Name: store.Name}
	if store.Kind == aso.ConfigMapKind {
		var configMap corev1.ConfigMap
		err := v.env.Client.Get(ctx, key, &configMap)
		return configMap.Data, err
	}
	secret, err := v.Secrets.Get(ctx, key, v.Key())
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	for name, value := range secret.Data {
		data[name] = string(value)
	}
	return data, nil
}
