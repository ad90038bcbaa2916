package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Builder makes a Controller with the calls of controller-runtime's builder. The controller runs while the kind given
// to For is ready. It can do without each of its other kinds, and reconciles all of its objects again when one of them
// comes or goes.
type Builder struct {
	gate    *Gate
	name    string
	own     []input
	others  []input
	filters []predicate.Predicate
	sources []source.Source
	options controller.Options
}

// NewController takes the place of ctrl.NewControllerManagedBy, for a controller whose own kind may be missing. Its
// reconciler must read through Client, which has the caches that its events come from.
func (g *Gate) NewController() *Builder { return &Builder{gate: g} }

// For names the kind to reconcile.
func (b *Builder) For(object client.Object, options ...Option) *Builder {
	b.own = append(b.own, newInput(callFor, object, nil, options))
	return b
}

// Owns reconciles the owner of each object of a kind when that object changes.
func (b *Builder) Owns(object client.Object, options ...Option) *Builder {
	b.others = append(b.others, newInput(callOwns, object, nil, options))
	return b
}

// Watches gives the events of a kind to a handler.
func (b *Builder) Watches(object client.Object, to handler.EventHandler, options ...Option) *Builder {
	b.others = append(b.others, newInput(callWatches, object, to, options))
	return b
}

// Reads names a kind that the reconciler reads, and of which it needs to hear only when the kind comes or goes.
func (b *Builder) Reads(object client.Object, options ...Option) *Builder {
	b.others = append(b.others, newInput(callReads, object, nil, options))
	return b
}

// WatchesRawSource adds any other source, such as a source.Channel. It is started once, when the controller first runs.
// Its requests are kept while the controller is stopped.
func (b *Builder) WatchesRawSource(raw source.Source) *Builder {
	if raw != nil {
		raw = &relay{source: raw}
	}
	b.sources = append(b.sources, raw)
	return b
}

// WithEventFilter adds a predicate to For and to every Owns and Watches.
func (b *Builder) WithEventFilter(filter predicate.Predicate) *Builder {
	b.filters = append(b.filters, filter)
	return b
}

// WithOptions sets the options of the controller. Controller.Options says which are refused.
func (b *Builder) WithOptions(options controller.Options) *Builder {
	b.options = options
	return b
}

// Named sets the name in logs and metrics. The default is the kind's, in lower case.
func (b *Builder) Named(name string) *Builder {
	b.name = name
	return b
}

// Complete adds the controller to the gate. It returns any mistake in the calls before it.
func (b *Builder) Complete(reconciler reconcile.Reconciler) error {
	c, err := b.controller(reconciler)
	if err != nil {
		return fmt.Errorf("building a controller: %w", err)
	}
	return b.gate.Add(c)
}

func (b *Builder) controller(reconciler reconcile.Reconciler) (Controller, error) {
	switch {
	case len(b.own) != 1:
		return Controller{}, errors.New("call For once, with the kind to reconcile")
	case reconciler == nil:
		return Controller{}, errors.New("the reconciler is nil; pass one to Complete")
	case slices.Contains(b.filters, nil):
		return Controller{}, errors.New("WithEventFilter was given nil; leave that call out")
	}
	own, err := b.gate.declareInput(b.own[0])
	if err != nil {
		return Controller{}, err
	}
	c := Controller{
		Name:       cmp.Or(b.name, strings.ToLower(own.kind.Name)),
		For:        own.declared,
		Predicates: slices.Concat(b.filters, b.own[0].predicates),
		Sources:    b.sources,
		Options:    b.options,
		Reconciler: reconciler,
	}
	for _, in := range b.others {
		t, err := b.gate.declareInput(in)
		if err != nil {
			return Controller{}, err
		}
		w := b.gate.watchOf(in, t, own.kind.groupKind().WithVersion(own.kind.Versions[0]))
		w.Predicates = slices.Concat(b.filters, w.Predicates)
		c.Watches = append(c.Watches, w)
	}
	return c, nil
}
