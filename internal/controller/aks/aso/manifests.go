package aso

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// manifests is one reconcile of an object's manifests.
type manifests struct {
	env     *lifecycle.Env
	request *lifecycle.Request
	object  kinds.ASOObject
	holds   *Holds
	around  *gather.Manifests
	clients *clients
	// inherited is set if another manager has been at work, or the record was lost.
	inherited bool
	// opened is nil until the engine is first needed.
	opened *converge.Engine
}

func newManifests(env *lifecycle.Env, holds *Holds, r *lifecycle.Request, obj kinds.ASOObject) *manifests {
	hasFinalizer := controllerutil.ContainsFinalizer(obj, infrav1.InlineFinalizer) ||
		controllerutil.ContainsFinalizer(obj, infrav1.InlineControlPlaneFinalizer)
	return &manifests{
		env:       env,
		request:   r,
		object:    obj,
		holds:     holds,
		around:    gather.ManifestsAround(env.Kube.Cache, obj),
		clients:   newClients(env.Identities, r),
		inherited: hasFinalizer && !r.Record.HasPlace(),
	}
}

// namespace lets the translation see the manifests, credentials and inputs around the object.
func (m *manifests) namespace(ctx context.Context) aso.Namespace {
	return aso.Namespace{
		Name: m.object.GetNamespace(),
		Find: func(name aso.Name) (*aso.Manifest, error) { return m.around.Find(ctx, name) },
		Subscription: func(manifest *aso.Manifest) (string, error) {
			login, err := m.clients.login(ctx, manifest.Credential)
			return login.Subscription, err
		},
		Inputs: gather.Inputs(ctx, m.env.Kube.Client, m.request.Kube.Secrets, m.request.Kube.Key()),
	}
}

// engine can reach the resources that have been connected.
func (m *manifests) engine(ctx context.Context) *converge.Engine {
	if m.opened == nil {
		m.opened = m.request.OpenRouted(ctx, graph.ManifestPolicy(), m.clients.route)
	}
	return m.opened
}

// pins are those in the record. They must not be changed.
func (m *manifests) pins() aso.Pins { return m.request.Record.Defaults() }

// controlPlane is that of the object's cluster, or nil.
func (m *manifests) controlPlane(ctx context.Context) (*controlPlane, error) {
	sibling, err := gather.Sibling(ctx, m.env.Kube.Cache, kinds.ASOControlPlane, m.object, m.request.Cluster)
	plane, _ := sibling.(*controlPlane)
	return plane, err
}
