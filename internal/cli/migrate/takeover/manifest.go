package takeover

import (
	"fmt"
	"io"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

// Manifest is what installs capaz: a release's infrastructure-components.yaml, or kustomize's output.
type Manifest struct {
	// objects are all except the manager's Deployment.
	objects []*object
	manager installation.Manager
}

// ReadManifest reads a file, or stdin for -. It fills in variables as clusterctl does, from getenv or else from their
// defaults.
func ReadManifest(file string, stdin io.Reader, getenv func(string) string) (*Manifest, error) {
	source, err := manifest.ReadFile(file, stdin)
	if err != nil {
		return nil, err
	}
	source, err = manifest.ExpandVariables(source, getenv)
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Parse(source)
	if err != nil {
		return nil, err
	}
	m := &Manifest{}
	for _, obj := range objects {
		switch {
		case obj.GetName() == "":
			return nil, fmt.Errorf("a %s in it has no metadata.name; give it one", obj.GetKind())
		case obj.GroupVersionKind() != installation.DeploymentKind || obj.GetName() != installation.Deployment:
			m.objects = append(m.objects, obj)
		default:
			m.manager.Deployment, err = manifest.As[appsv1.Deployment](obj)
			if err != nil {
				return nil, fmt.Errorf("in its Deployment, %w", err)
			}
		}
	}
	switch {
	case m.manager.Deployment == nil:
		return nil, fmt.Errorf("it has no Deployment %s; give the release's infrastructure-components.yaml",
			installation.Deployment)
	case m.manager.Product() == installation.CAPZ:
		return nil, fmt.Errorf("its image %s looks like CAPZ's; give capaz's manifest", m.manager.Container().Image)
	case m.manager.Container().Name == "" || m.manager.Observes():
		return nil, fmt.Errorf("its Deployment has no container %s, or one with --observe-only; "+
			"give the manifest that installs capaz", installation.Container)
	}
	return m, nil
}
