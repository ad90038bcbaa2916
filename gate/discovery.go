package gate

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// offer is what discovery says of one kind at one version.
type offer struct {
	served, terminating, hasStatus bool
}

// discover returns the resources of a group version, or none if it is unknown.
func (s *server) discover(ctx context.Context, gv schema.GroupVersion) ([]metav1.APIResource, error) {
	var list metav1.APIResourceList
	err := fetchInto(ctx, s.get().AbsPath("apis", gv.Group, gv.Version), questionTimeout, &list)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return list.APIResources, err
}

// groupVersions returns every version at which some kind of a group is served.
func (s *server) groupVersions(ctx context.Context, group string) ([]string, error) {
	var found metav1.APIGroup
	err := fetchInto(ctx, s.get().AbsPath("apis", group), questionTimeout, &found)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	versions := make([]string, len(found.Versions))
	for i, v := range found.Versions {
		versions[i] = v.Version
	}
	return versions, nil
}

func offerOf(k *Kind, resources []metav1.APIResource) offer {
	var o offer
	for _, r := range resources {
		switch r.Name {
		case k.Resource:
			// A CRD that is being deleted refuses new objects, and says so.
			o.served, o.terminating = true, !slices.Contains(r.Verbs, "create")
		case k.Resource + "/status":
			o.hasStatus = true
		}
	}
	return o
}

// poller asks discovery about one group version on behalf of its kinds. Each
// has a goroutine of its own, so that one that hangs delays no other.
type poller struct {
	gate         *Gate
	groupVersion schema.GroupVersion
	trackers     []*tracker
	hint         bell
}

// newPollers makes the pollers that trackers need, and introduces them.
func newPollers(g *Gate, trackers []*tracker) map[schema.GroupVersion]*poller {
	pollers := map[schema.GroupVersion]*poller{}
	for _, t := range trackers {
		for _, version := range t.kind.Versions {
			gv := schema.GroupVersion{Group: t.kind.Group, Version: version}
			p := pollers[gv]
			if p == nil {
				p = &poller{gate: g, groupVersion: gv, hint: newBell()}
				pollers[gv] = p
			}
			p.trackers, t.pollers = append(p.trackers, t), append(t.pollers, p)
		}
	}
	return pollers
}

func (p *poller) run(ctx context.Context) {
	// Discovery follows a CRD's events with a delay. So a hint starts a run of
	// looks that slow down until they are a poll period apart again.
	period := p.gate.options.Poll
	pace := backoff{last: period, limit: period}
	retry := backoff{limit: min(period, slowestRetry)}
	for {
		pause := pace.next()
		if err := p.look(ctx); err != nil {
			p.gate.log.V(2).Info("Discovery failed", "groupVersion", p.groupVersion.String(), "cause", err.Error())
			pause = retry.next()
		} else {
			retry.reset()
		}
		select {
		case <-ctx.Done():
			return
		case <-p.hint:
			pace.reset()
		case <-time.After(pause):
		}
	}
}

// look tells the kinds what discovery says. A failure says nothing of them.
func (p *poller) look(ctx context.Context) error {
	resources, err := p.gate.server.discover(ctx, p.groupVersion)
	if err != nil {
		return err
	}
	for _, t := range p.trackers {
		t.discovered(p.groupVersion.Version, offerOf(t.kind, resources))
	}
	return nil
}

// HasStatus reports whether a kind is ready and its CRD has the status
// subresource. Without one, a write to the status is answered with "not found".
func (g *Gate) HasStatus(k *Kind) bool {
	t, err := g.trackerOf(k.Object)
	if err != nil {
		return false
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.standing.State == Ready && t.offers[t.version].hasStatus
}
