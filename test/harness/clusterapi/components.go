package clusterapi

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"

	"github.com/drone/envsubst/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Components returns what clusterctl would install of the provider, for a cluster that runs pods. The manager has the
// given image, and the authority takes the place of cert-manager.
func (p Provider) Components(ctx context.Context, image string, authority *env.Authority) (env.Objects, error) {
	objects, err := p.build(ctx)
	if err != nil {
		return nil, fmt.Errorf("building the components of %s: %w", p.Name, err)
	}
	for _, object := range objects {
		switch object.GetKind() {
		case "Deployment":
			p.setManager(object, image)
		case "Certificate":
			if err := issue(object, authority); err != nil {
				return nil, err
			}
		default:
			injectAuthority(object, authority)
		}
	}
	return objects.Where(func(o *unstructured.Unstructured) bool { return o.GetKind() != "Issuer" }), nil
}

func (p Provider) build(ctx context.Context) (env.Objects, error) {
	config, err := p.config()
	if err != nil {
		return nil, err
	}
	manifest, err := env.BuildKustomization(ctx, filepath.Join(config, "default"))
	if err != nil {
		return nil, err
	}
	manifest, err = envsubst.Eval(manifest, func(string) string { return "" })
	if err != nil {
		return nil, err
	}
	return env.ParseObjects([]byte(manifest))
}

func (p Provider) setManager(deployment *unstructured.Unstructured, image string) {
	containers, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template", "spec", "containers")
	manager := containers.([]any)[0].(map[string]any)
	manager["image"], manager["imagePullPolicy"] = image, "Never"
	for _, flag := range p.flags {
		manager["args"] = append(manager["args"].([]any), flag)
	}
	// Ten seconds between probes would be most of the wait for a pod.
	manager["readinessProbe"].(map[string]any)["periodSeconds"] = int64(1)
}

// issue turns a Certificate into the Secret that it asks for.
func issue(certificate *unstructured.Unstructured, authority *env.Authority) error {
	names, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	secret, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
	pair, err := authority.Issue(names[0])
	certificate.Object = map[string]any{
		"apiVersion": "v1", "kind": "Secret",
		"metadata":   map[string]any{"namespace": certificate.GetNamespace(), "name": secret},
		"stringData": map[string]any{"tls.crt": string(pair.Cert), "tls.key": string(pair.Key)},
	}
	return err
}

// injectAuthority makes the API server trust the webhooks that a CRD or a webhook configuration names.
func injectAuthority(object *unstructured.Unstructured, authority *env.Authority) {
	hooks, _ := object.Object["webhooks"].([]any)
	if conversion, found, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook"); found {
		hooks = append(hooks, conversion)
	}
	for _, item := range hooks {
		config := item.(map[string]any)["clientConfig"].(map[string]any)
		config["caBundle"] = base64.StdEncoding.EncodeToString(authority.Cert)
	}
}
