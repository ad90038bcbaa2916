package gather

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// Inputs reads the Secrets and ConfigMaps, in an object's namespace, that its ASO manifests or patches name. One that
// does not exist has no data.
func Inputs(ctx context.Context, configMaps client.Reader, from *secrets.Feed, user client.ObjectKey) aso.Inputs {
	return func(store aso.Store) (data map[string]string, err error) {
		key := client.ObjectKey{Namespace: user.Namespace, Name: store.Name}
		if store.Kind == aso.ConfigMapKind {
			data, err = configMapData(ctx, configMaps, key)
		} else {
			data, err = secretData(ctx, from, key, user)
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading %s: %w", store, err)
		}
		return data, nil
	}
}

func configMapData(ctx context.Context, from client.Reader, key client.ObjectKey) (map[string]string, error) {
	var configMap corev1.ConfigMap
	err := from.Get(ctx, key, &configMap)
	return configMap.Data, err
}

func secretData(ctx context.Context, from *secrets.Feed, key, user client.ObjectKey) (map[string]string, error) {
	secret, err := from.Get(ctx, key, user)
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	for name, value := range secret.Data {
		data[name] = string(value)
	}
	return data, nil
}
