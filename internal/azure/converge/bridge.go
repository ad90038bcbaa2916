package converge

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Everything in this file is a bridge.

type (
	Plan     = graph.Plan
	Observed = graph.Observed
	Graph    = graph.Graph
	Resource = graph.Resource
	Action   = graph.Action
	Owner    = ownership.Owner
	Field    = diff.Field
)

const (
	ClusterTagPrefix = graph.ClusterTagPrefix
	OwnerTag         = graph.OwnerTag
	BootstrapHashTag = graph.BootstrapHashTag
	Unknown          = graph.Unknown
	Hidden           = diff.Hidden
)

func Patching(read arm.Live, model any) graph.Request { return graph.Patch{Read: read, Body: model} }
func Posting(name string, model any) graph.Request    { return graph.Post{Operation: name, Body: model} }
func Deleting(ids []arm.ID) graph.Request             { return graph.DeleteAll{IDs: ids} }
func IsPool(id arm.ID) bool                           { return rules.IsPool(id) }
func AKSClusterAround(id arm.ID) arm.ID               { return rules.ServiceAround(id) }
func Rehearsed(err error) bool                        { return errors.Is(err, ErrDryRun) }
func (m *Memory) Hurry()                              { m.ResetBackoff() }

func Foresee(r Resource, owner *Owner) (Change, arm.Live, error) {
	if owner == nil {
		return DescribeCreation(withEnums(r), Owner{}, graph.ManifestPolicy())
	}
	return DescribeCreation(withEnums(r), *owner, graph.Policy{})
}

func withEnums(r Resource) Resource {
	if r.Borrowed {
		r.Ownership = graph.Borrowed
	} else if r.Adopt {
		r.Ownership = graph.ByName
	}
	if r.Keep {
		r.OnRemove = graph.Keep
	}
	return r
}

func planWithEnums(plan Plan) Plan {
	if plan == nil {
		return nil
	}
	return func(seen Observed) (Graph, error) {
		g, err := plan(seen)
		g.Resources = slices.Clone(g.Resources)
		for i, r := range g.Resources {
			g.Resources[i] = withEnums(r)
		}
		return g, err
	}
}

type Audience interface {
	Azure(Change)
	Note(string)
}

type audienceKey struct{}

func Rehearsing(ctx context.Context, audience Audience) context.Context {
	return context.WithValue(ctx, audienceKey{}, audience)
}

func AudienceOf(ctx context.Context) Audience {
	audience, _ := ctx.Value(audienceKey{}).(Audience)
	return audience
}

type audienceReport struct{ Audience }

func (a audienceReport) AddChange(c Change) { a.Azure(c) }
func (a audienceReport) AddNote(n string)   { a.Note(n) }

type Removal struct {
	Remains             Plan
	Sweep, WholeCluster bool
	NeededBy            arm.ID
}

type Pass struct {
	Azure       *arm.Client
	Owner       Owner
	Record      *record.Record
	Save        func(context.Context) error
	Key         func(context.Context) (record.Key, error)
	Memory      *Memory
	Clock       clock.PassiveClock
	Pace        backoff.Pace
	Route       func(arm.ID) *arm.Client
	Literal     bool
	Claims      Claims
	Groups      GroupPolicy
	ListedSince time.Time

	built    *Engine
	announce func()
}

type passStore struct{ p *Pass }

func (s passStore) SaveRecord(ctx context.Context) error {
	if s.p.announce != nil {
		s.p.announce()
	}
	return s.p.Save(ctx)
}

func (s passStore) ClusterKey(ctx context.Context) (record.Key, error) { return s.p.Key(ctx) }

func (p *Pass) build(writer Writer) *Engine {
	o := Options{
		Owner: p.Owner, Groups: p.Groups, Azure: p.Azure, Route: p.Route, Writer: writer, ListedSince: p.ListedSince,
		Record: p.Record, Store: passStore{p}, Claims: p.Claims, Memory: p.Memory, Clock: p.Clock, Pace: p.Pace,
	}
	if p.Literal {
		o.Policy = graph.ManifestPolicy()
	}
	return New(o)
}

func (p *Pass) engine(ctx context.Context) *Engine {
	if p.built == nil {
		var writer Writer = Azure{}
		if audience := AudienceOf(ctx); audience != nil {
			writer = Recorder{Report: audienceReport{audience}}
		}
		p.built = p.build(writer)
	}
	return p.built
}

func (p *Pass) peek() *Engine {
	if p.built == nil {
		return p.build(Azure{})
	}
	return p.built
}

func (p *Pass) Apply(ctx context.Context, plan Plan) Result {
	return p.engine(ctx).Apply(ctx, planWithEnums(plan))
}

func (p *Pass) Delete(ctx context.Context, r Removal) Result {
	return p.engine(ctx).Delete(ctx, DeleteOptions{
		Leftovers: planWithEnums(r.Remains), Sweep: r.Sweep, WholeCluster: r.WholeCluster, NeededBy: r.NeededBy,
		Groups: p.Groups,
	})
}

func (p *Pass) Observe(ctx context.Context, id arm.ID) (arm.Live, error) {
	return p.engine(ctx).Observe(ctx, id)
}

func (p *Pass) ObserveSurely(ctx context.Context, id arm.ID) (arm.Live, error) {
	return p.engine(ctx).ObserveForDeletion(ctx, id)
}

func (p *Pass) Expect(ctx context.Context, r Resource) error {
	return p.engine(ctx).Expect(ctx, withEnums(r))
}

func (p *Pass) Act(ctx context.Context, action Action) error {
	p.announce = action.Announce
	defer func() { p.announce = nil }()
	return p.engine(ctx).RunAction(ctx, action)
}

func (p *Pass) NoteBalancers(ctx context.Context) error {
	return p.engine(ctx).RecordServiceBalancers(ctx)
}

func (p *Pass) Vacant(ctx context.Context) (bool, error)    { return p.engine(ctx).Vacant(ctx) }
func (p *Pass) Follow(ctx context.Context) error            { return p.engine(ctx).PollAction(ctx) }
func (p *Pass) Acting() *outcome.Halt                       { return p.peek().ActionInProgress() }
func (p *Pass) Owns(id arm.ID) bool                         { return p.peek().Owns(id) }
func (p *Pass) Taken(live arm.Live) error                   { return p.peek().CheckOwner(live) }
func (p *Pass) TakenByAnotherNamespace(live arm.Live) error { return p.peek().CheckNamespace(live) }
