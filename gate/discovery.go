package gate

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

// discoveryResult is what discovery says of one kind at one version.
type discoveryResult struct {
	served, terminating, hasStatus bool
	location                       location
}

// discover returns the resources of a group version, or none if it is unknown.
func (s *server) discover(ctx context.Context, gv schema.GroupVersion) ([]metav1.APIResource, error) {
	var list metav1.APIResourceList
	err := fetchInto(ctx, s.get().AbsPath(pathOf(gv)), requestTimeout, &list)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return list.APIResources, err
}

// groupVersions returns every version at which some kind of a group is served.
func (s *server) groupVersions(ctx context.Context, group string) ([]string, error) {
	var found metav1.APIGroup
	err := fetchInto(ctx, s.get().AbsPath("apis", group), requestTimeout, &found)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	versions := make([]string, len(found.Versions))
	for i, v := range found.Versions {
		versions[i] = v.Version
	}
	return versions, nil
}

func discoveryOf(kind string, resources []metav1.APIResource) discoveryResult {
	// A subresource has a slash in its name, and often the kind of its parent.
	i := slices.IndexFunc(resources, func(r metav1.APIResource) bool {
		return r.Kind == kind && !strings.Contains(r.Name, "/")
	})
	if i < 0 {
		return discoveryResult{}
	}
	found := resources[i]
	isStatus := func(r metav1.APIResource) bool { return r.Name == found.Name+"/status" }
	return discoveryResult{
		served: true,
		// A CRD that is being deleted takes no new objects. Unlike a kind that is read-only, it still deletes them.
		terminating: !slices.Contains(found.Verbs, "create") && slices.Contains(found.Verbs, "deletecollection"),
		hasStatus:   slices.ContainsFunc(resources, isStatus),
		location:    location{resource: found.Name, clusterScoped: !found.Namespaced},
	}
}

// firstDiscovered asks discovery afresh for the first of versions that serves the kind.
func (t *tracker) firstDiscovered(ctx context.Context, versions []string) (discoveryResult, error) {
	for _, version := range versions {
		resources, err := t.gate.server.discover(ctx, schema.GroupVersion{Group: t.kind.Group, Version: version})
		if err != nil {
			return discoveryResult{}, err
		}
		if found := discoveryOf(t.kind.Name, resources); found.served {
			return found, nil
		}
	}
	return discoveryResult{}, nil
}

// poller asks discovery about one group version on behalf of its kinds. Each
// has a goroutine of its own, so that one that hangs delays no other.
type poller struct {
	gate         *Gate
	groupVersion schema.GroupVersion
	trackers     []*tracker
	pollNow      signal
}

// newPollers makes the pollers that the gate's kinds need, and links each to its trackers.
func newPollers(g *Gate) map[schema.GroupVersion]*poller {
	pollers := map[schema.GroupVersion]*poller{}
	for _, t := range g.trackers {
		for _, version := range t.kind.Versions {
			gv := schema.GroupVersion{Group: t.kind.Group, Version: version}
			p := pollers[gv]
			if p == nil {
				p = &poller{gate: g, groupVersion: gv, pollNow: newSignal()}
				pollers[gv] = p
			}
			p.trackers = append(p.trackers, t)
			t.pollers = append(t.pollers, p)
		}
	}
	return pollers
}

func (p *poller) run(ctx context.Context) {
	// Discovery lags behind the events of a CRD. So pollNow starts a series of polls, which slow down until they are a
	// poll period apart again.
	period := p.gate.timing.Poll
	delay := wait.Backoff{Duration: period}
	retryLimit := min(period, maxRetry)
	retry := newBackoff(retryLimit)
	for {
		pause := delay.Step()
		if err := p.poll(ctx); err != nil {
			p.gate.log.V(2).Info("Discovery failed", "groupVersion", p.groupVersion.String(), "cause", err.Error())
			pause = retry.Step()
		} else {
			retry = newBackoff(retryLimit)
		}
		select {
		case <-ctx.Done():
			return
		case <-p.pollNow:
			delay = newBackoff(period)
		case <-time.After(pause):
		}
	}
}

// poll tells the trackers what discovery says. After a failure they keep what they knew.
func (p *poller) poll(ctx context.Context) error {
	resources, err := p.gate.server.discover(ctx, p.groupVersion)
	if err != nil {
		return err
	}
	for _, t := range p.trackers {
		t.setDiscovery(p.groupVersion.Version, discoveryOf(t.kind.Name, resources))
	}
	return nil
}
