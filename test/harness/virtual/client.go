package virtual

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/manager"
)

var (
	scheme = manager.Scheme()
	mapper = manager.RESTMapper()

	secretKind = schema.GroupKind{Kind: "Secret"}
	eventKind  = schema.GroupKind{Kind: "Event"}
)

// Write is a request that could change an object.
type Write struct {
	// Verb is create, update, patch or delete, followed by " status" for that subresource.
	Verb string
	Kind schema.GroupVersionKind
	Key  client.ObjectKey
}

func (w Write) String() string { return w.Verb + " " + w.Kind.Kind + " " + w.Key.String() }

// storeClient is a client of a store. It has the methods that capaz uses, and the others panic.
type storeClient struct {
	client.WithWatch

	store *store
	// kinds are those that the controllers declare, by the Go types of their objects and lists.
	kinds map[reflect.Type]*gate.Kind
	// send carries out a write, and may refuse it.
	send func(w Write, do func() error) error
}

func newClient(s *store) *storeClient {
	return &storeClient{
		store: s,
		kinds: map[reflect.Type]*gate.Kind{},
		send:  func(_ Write, do func() error) error { return do() },
	}
}

func (c *storeClient) declare(kind *gate.Kind) {
	c.kinds[reflect.TypeOf(kind.Object)] = kind
	c.kinds[reflect.TypeOf(kind.List)] = kind
}

func (*storeClient) Scheme() *runtime.Scheme     { return scheme }
func (*storeClient) RESTMapper() meta.RESTMapper { return mapper }

// GroupVersionKindFor gives the kind of its items for a list.
func (c *storeClient) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	if kind := c.kinds[reflect.TypeOf(obj)]; kind != nil {
		return groupKindOf(kind).WithVersion(kind.Versions[0]), nil
	}
	gvk, err := apiutil.GVKForObject(obj, scheme)
	gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	return gvk, err
}

func groupKindOf(kind *gate.Kind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: kind.Name}
}

func (c *storeClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	gvk, err := c.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	found := c.store.get(gvk.GroupKind(), key)
	if found == nil {
		return apierrors.NewNotFound(resourceOf(gvk.GroupKind()), key.Name)
	}
	return found.copyInto(into)
}

func (c *storeClient) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	options := new(client.ListOptions).ApplyOptions(opts)
	gvk, err := c.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	itemType := reflect.ValueOf(into).Elem().FieldByName("Items").Type().Elem()
	like, _ := reflect.TypeAssert[client.Object](reflect.New(itemType))

	var items []runtime.Object
	for _, r := range c.store.list(gvk.GroupKind()) {
		obj, err := r.as(like)
		if err != nil {
			return err
		}
		selected, err := c.selects(options, r, obj)
		if err != nil {
			return err
		}
		if selected {
			items = append(items, obj.DeepCopyObject())
		}
	}
	return meta.SetList(into, items)
}

func (c *storeClient) selects(options *client.ListOptions, r *revision, obj client.Object) (bool, error) {
	if options.Namespace != "" && options.Namespace != obj.GetNamespace() {
		return false, nil
	}
	if options.LabelSelector != nil && !options.LabelSelector.Matches(labels.Set(obj.GetLabels())) {
		return false, nil
	}
	if options.FieldSelector == nil {
		return true, nil
	}
	kind := c.kinds[reflect.TypeOf(obj)]
	for _, wanted := range options.FieldSelector.Requirements() {
		if kind == nil || kind.Indexes[wanted.Field] == nil {
			return false, fmt.Errorf("%s has no index %s", r.GetKind(), wanted.Field)
		}
		keys := r.indexKeys(wanted.Field, func() []string { return kind.Indexes[wanted.Field](obj) })
		if !slices.Contains(keys, wanted.Value) {
			return false, nil
		}
	}
	return true, nil
}

func (c *storeClient) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	return c.write("create", obj, func(w Write) (*revision, error) {
		content, err := unstructuredOf(obj, w.Kind)
		if err != nil {
			return nil, err
		}
		return c.store.create(content)
	})
}

func (c *storeClient) Update(_ context.Context, obj client.Object, _ ...client.UpdateOption) error {
	return c.write("update", obj, func(w Write) (*revision, error) {
		content, err := unstructuredOf(obj, w.Kind)
		if err != nil {
			return nil, err
		}
		return c.store.update(w.Kind.GroupKind(), w.Key, false, func([]byte) ([]byte, error) {
			return content.MarshalJSON()
		})
	})
}

func (c *storeClient) Patch(_ context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return c.write("patch", obj, func(w Write) (*revision, error) {
		return c.store.update(w.Kind.GroupKind(), w.Key, false, patching(obj, patch))
	})
}

func (c *storeClient) Delete(_ context.Context, obj client.Object, opts ...client.DeleteOption) error {
	var uid *types.UID
	if preconditions := new(client.DeleteOptions).ApplyOptions(opts).Preconditions; preconditions != nil {
		uid = preconditions.UID
	}
	return c.write("delete", obj, func(w Write) (*revision, error) {
		return nil, c.store.delete(w.Kind.GroupKind(), w.Key, uid)
	})
}

func (c *storeClient) Status() client.SubResourceWriter { return statusClient{client: c} }

type statusClient struct {
	client.SubResourceWriter

	client *storeClient
}

func (s statusClient) Patch(
	_ context.Context, obj client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
) error {
	return s.client.write("patch status", obj, func(w Write) (*revision, error) {
		return s.client.store.update(w.Kind.GroupKind(), w.Key, true, patching(obj, patch))
	})
}

// write sends a request, and puts its answer in obj if it has one.
func (c *storeClient) write(verb string, obj client.Object, do func(Write) (*revision, error)) error {
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	w := Write{Verb: verb, Kind: gvk, Key: client.ObjectKeyFromObject(obj)}
	var answer *revision
	err = c.send(w, func() (err error) {
		answer, err = do(w)
		return err
	})
	if err != nil || answer == nil {
		return err
	}
	return answer.copyInto(obj)
}

func unstructuredOf(obj client.Object, gvk schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	encoded, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	content := &unstructured.Unstructured{}
	err = utiljson.Unmarshal(encoded, &content.Object)
	content.SetGroupVersionKind(gvk)
	return content, err
}

// patching returns the function that applies a patch to an object's JSON.
func patching(obj client.Object, patch client.Patch) func([]byte) ([]byte, error) {
	return func(stored []byte) ([]byte, error) {
		data, err := patch.Data(obj)
		if err != nil {
			return nil, err
		}
		if patch.Type() == types.MergePatchType {
			return jsonpatch.MergePatch(stored, data)
		}
		operations, err := jsonpatch.DecodePatch(data)
		if err != nil {
			return nil, err
		}
		return operations.Apply(stored)
	}
}
