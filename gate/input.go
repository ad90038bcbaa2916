package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Option adjusts one watch of a Builder or a Source. The options have the names of those in controller-runtime's
// package builder, which no other package can read.
type Option interface{ applyTo(*input) }

type optionFunc func(*input)

func (f optionFunc) applyTo(in *input) { f(in) }

// WithPredicates filters the events of a watch. Given with the controller's own kind, they also decide which objects
// are requeued when another kind changes state, and get each as a create event.
func WithPredicates(predicates ...predicate.Predicate) Option {
	return optionFunc(func(in *input) { in.predicates = append(in.predicates, predicates...) })
}

var (
	// OnlyMetadata watches and caches only the metadata of a kind. Read that as a *metav1.PartialObjectMetadata.
	OnlyMetadata Option = optionFunc(func(in *input) { in.onlyMetadata = true })
	// MatchEveryOwner makes Owns follow every owner reference, and not only that of the controller.
	MatchEveryOwner Option = optionFunc(func(in *input) { in.everyOwner = true })
)

// input is one call of For, Owns, Watches or Reads.
type input struct {
	call   string
	object client.Object
	// handler is given for Watches, and made for Owns.
	handler                  handler.EventHandler
	predicates               []predicate.Predicate
	onlyMetadata, everyOwner bool
}

// The calls that make an input.
const (
	callFor     = "For"
	callOwns    = "Owns"
	callWatches = "Watches"
	callReads   = "Reads"
)

func newInput(call string, object client.Object, to handler.EventHandler, options []Option) input {
	in := input{call: call, object: object, handler: to}
	for _, option := range options {
		option.applyTo(&in)
	}
	return in
}

func (in input) fail(err error) error { return fmt.Errorf("%s(%T): %w", in.call, in.object, err) }

// cachedForm checks the input, and returns an object in the form that its cache holds.
func (in input) cachedForm(scheme *runtime.Scheme) (client.Object, error) {
	switch {
	case in.call == callWatches && in.handler == nil:
		return nil, errors.New("the handler is nil; give one, or use Reads for a kind that is only read")
	case in.everyOwner && in.call != callOwns:
		return nil, errors.New("MatchEveryOwner applies only to Owns; leave it out")
	case in.call == callReads && len(in.predicates) > 0:
		return nil, errors.New("a kind that is only read has no events to filter; use Watches")
	case slices.Contains(in.predicates, nil):
		return nil, errors.New("one of its predicates is nil; leave that one out")
	case !in.onlyMetadata:
		return in.object, checkObject(in.object)
	}
	gvk, err := gvkOf(in.object, scheme)
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(gvk)
	return metadata, err
}

// declareInput declares the kind of an input.
func (g *Gate) declareInput(in input) (*tracker, error) {
	object, err := in.cachedForm(g.manager.GetScheme())
	if err != nil {
		return nil, in.fail(err)
	}
	t, err := g.declareObject(object)
	if err != nil {
		return nil, in.fail(err)
	}
	return t, nil
}

// handlerOf returns the handler of an input, for a controller of the kind own.
func (g *Gate) handlerOf(in input, own schema.GroupVersionKind) handler.EventHandler {
	if in.call == callOwns {
		return g.enqueueOwners(own, in.everyOwner)
	}
	return in.handler
}

// enqueueOwners is not handler.EnqueueRequestForOwner, which drops an event if the owner reference has a version that
// is no longer served.
func (g *Gate) enqueueOwners(owner schema.GroupVersionKind, every bool) handler.EventHandler {
	example := &metav1.PartialObjectMetadata{}
	example.SetGroupVersionKind(owner)
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, owned client.Object) []reconcile.Request {
		var requests []reconcile.Request
		for _, ref := range owned.GetOwnerReferences() {
			isController := ref.Controller != nil && *ref.Controller
			kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
			if kind != owner.GroupKind() || !every && !isController {
				continue
			}
			namespaced, err := g.Client().IsObjectNamespaced(example)
			if err != nil {
				logr.FromContextOrDiscard(ctx).Error(err, "Dropped an event", "owner", owner.Kind)
				return nil
			}
			request := reconcile.Request{NamespacedName: client.ObjectKey{Name: ref.Name}}
			if namespaced {
				request.Namespace = owned.GetNamespace()
			}
			requests = append(requests, request)
		}
		return requests
	})
}
