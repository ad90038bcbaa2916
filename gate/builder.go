package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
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
//
// Owns and Watches leave a built-in kind to the manager's cache, so the controller needs that kind to start. That does
// not hold for an alpha or beta version, or for a kind in Options.Kinds.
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
		Sources:    slices.Clone(b.sources),
		Options:    b.options,
		Reconciler: reconciler,
	}
	ownGVK := own.kind.groupKind().WithVersion(own.kind.Versions[0])
	if c.Options.LogConstructor == nil {
		c.Options.LogConstructor = b.logConstructor(c.Name, ownGVK)
	}
	for _, in := range b.others {
		w := Watch{Handler: b.gate.handlerOf(in, ownGVK), Predicates: slices.Concat(b.filters, in.predicates)}
		if object := b.forManager(in); object != nil {
			b.gate.leaveToManager(object, "put it in gate.Options.Kinds, so that the builder uses the gate's cache too")
			events := source.Kind(b.gate.manager.GetCache(), object, w.Handler, w.Predicates...)
			c.Sources = append(c.Sources, &relay{source: events})
			continue
		}
		t, err := b.gate.declareInput(in)
		if err != nil {
			return Controller{}, err
		}
		w.Kind = t.declared
		c.Watches = append(c.Watches, w)
	}
	return c, nil
}

// forManager returns the object to watch in the manager's cache, or nil if the input is for the gate. A stable built-in
// kind stays with the manager, whose selectors, indexes and other controllers depend on that.
func (b *Builder) forManager(in input) client.Object {
	scheme := b.gate.manager.GetScheme()
	object, err := in.cachedForm(scheme)
	if err != nil || in.call == callReads || b.gate.find(object) != nil {
		return nil
	}
	gvk, err := gvkOf(object, scheme)
	stable := !strings.Contains(gvk.Version, "alpha") && !strings.Contains(gvk.Version, "beta")
	if err != nil || !builtInGroups.Has(gvk.Group) || !stable {
		return nil
	}
	return object
}

// logConstructor gives a reconcile's log lines the keys that they have under controller-runtime's builder.
func (b *Builder) logConstructor(name string, own schema.GroupVersionKind) func(*reconcile.Request) logr.Logger {
	log := b.options.Logger
	if log.GetSink() == nil {
		log = b.gate.manager.GetLogger()
	}
	log = log.WithValues("controller", name, "controllerGroup", own.Group, "controllerKind", own.Kind)
	return func(request *reconcile.Request) logr.Logger {
		if request == nil {
			return log
		}
		object := klog.KRef(request.Namespace, request.Name)
		//nolint:loggercheck // Kubernetes logs an object under its kind.
		return log.WithValues(own.Kind, object, "namespace", request.Namespace, "name", request.Name)
	}
}
