package gather

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// Manifests finds the manifests that an ASO object's own refer to.
type Manifests struct {
	reader client.Reader
	object kinds.ASOObject
	// listers are the other objects in which manifests have been found.
	listers map[aso.Name]kinds.ASOObject
}

// ManifestsAround returns the Manifests of one object.
func ManifestsAround(reader client.Reader, obj kinds.ASOObject) *Manifests {
	return &Manifests{reader: reader, object: obj, listers: map[aso.Name]kinds.ASOObject{}}
}

// Find looks in the object itself, then in the others of its cluster, and then in the rest of its namespace. It returns
// nil if none lists the manifest.
func (m *Manifests) Find(ctx context.Context, name aso.Name) (*aso.Manifest, error) {
	if found, err := listedIn(m.object, name); found != nil || err != nil {
		return found, err
	}
	listers, err := m.OtherListers(ctx, name)
	if err != nil || len(listers) == 0 {
		return nil, err
	}
	// A copy of an object lists the same manifests, and never makes them ready. It has fewer pins, so it comes last.
	slices.SortStableFunc(listers, func(a, b kinds.ASOObject) int { return len(PinsOf(b)) - len(PinsOf(a)) })
	ofSameCluster := func(obj kinds.ASOObject) bool { return kinds.ClusterNameOf(obj) == kinds.ClusterNameOf(m.object) }
	lister := listers[max(0, slices.IndexFunc(listers, ofSameCluster))]
	m.listers[name] = lister
	found, err := listedIn(lister, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", labelOf(lister), err)
	}
	return found, nil
}

// OtherListers are the other objects of the namespace that list a manifest.
func (m *Manifests) OtherListers(ctx context.Context, name aso.Name) ([]kinds.ASOObject, error) {
	listers, err := kinds.ListASO(ctx, m.reader,
		client.InNamespace(m.object.GetNamespace()), client.MatchingFields{kinds.ByManifest: name.Key()})
	return slices.DeleteFunc(listers, func(obj kinds.ASOObject) bool { return obj.GetUID() == m.object.GetUID() }), err
}

// Unready has a halt for each manifest that Find has found in an object which does not report it as ready.
func (m *Manifests) Unready() map[aso.Name]*outcome.Halt {
	unready := map[aso.Name]*outcome.Halt{}
	for name, lister := range m.listers {
		if ReportsReady(lister, name) {
			continue
		}
		halt := outcome.Block(infrav1.WaitingForClusterInfrastructureReason,
			"waiting for %s; the Ready condition of %s says how that stands", name, labelOf(lister))
		switch kinds.OfObject(lister) {
		case kinds.ASOControlPlane:
			halt.Reason = infrav1.WaitingForControlPlaneReason
		case kinds.ASOPool:
			halt.Reason = infrav1.WaitingForInputReason
			halt.State = outcome.Waiting
		}
		unready[name] = halt
	}
	return unready
}

// ReportsReady reports whether an object's status says that a manifest's resource is ready. If another program manages
// the object, that is taken for granted.
func ReportsReady(obj kinds.ASOObject, name aso.Name) bool {
	_, status := obj.Inline()
	isReady := func(r infrav1.ResourceStatus) bool {
		return r.Ready && r.Resource.Kind == name.Kind && r.Resource.Name == name.Name
	}
	return capi.Annotated(obj, capi.ManagedByAnnotation) || slices.ContainsFunc(status.Resources, isReady)
}

// PinsOf are the pins in an object's record. A record that cannot be read has none.
func PinsOf(obj client.Object) aso.Pins {
	r, _ := record.Read(obj)
	return r.Defaults()
}

func listedIn(obj kinds.ASOObject, name aso.Name) (*aso.Manifest, error) {
	spec, _ := obj.Inline()
	for _, raw := range spec.Resources {
		if aso.HeadOf(raw).Name == name {
			return aso.Parse(raw)
		}
	}
	return nil, nil
}

func labelOf(obj client.Object) string {
	return kinds.OfObject(obj).Name + " " + client.ObjectKeyFromObject(obj).String()
}
