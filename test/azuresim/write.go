package azuresim

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// author is who changes something.
type author int

const (
	byRequest author = iota
	byTest           // nothing is refused or counted, and generated fields may be given
)

// write is one change to a resource, its inline children and what it creates on the side. It is made in the store
// first, so that checks see the outcome, and undone if one of them fails.
type write struct {
	*Simulator
	by         author
	apiVersion string
	cloud      Cloud
	request    Request // the zero value for a test
	// adding spares the children that a body leaves out, as seeding does.
	adding bool

	stored  []version
	dropped []*resource
	undo    []func()
}

// version is a resource and its body before the write, which is nil if it is new.
type version struct {
	*resource
	old, oldHidden Resource
}

// apply calls place to put bodies in the store, and then completes and checks them. On a refusal nothing has changed.
func (w *write) apply(place func() *Error) (err *Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case wrongShape:
			err = invalidContent("%s.", cause)
		default:
			panic(cause)
		}
		if err != nil {
			w.rollBack()
		}
	}()
	if err := place(); err != nil {
		return err
	}
	return w.settle()
}

// applyBody is apply for one resource.
func (w *write) applyBody(a address, doc Resource) *Error {
	return w.apply(func() *Error { return w.place(a, doc) })
}

// place stores a body and its inline children, and takes the body over.
func (w *write) place(a address, doc Resource) *Error {
	t := w.types.of(a.typ)
	doc.Set("properties.provisioningState", stateSucceeded) // so that it has properties, and they are an object
	r := w.find(a.id)
	if r == nil {
		r = &resource{address: w.spelled(a, t), kind: t, state: stateSucceeded}
		w.add(r)
		w.undo = append(w.undo, func() { w.drop(r) })
	} else if t.merge != nil && w.by == byRequest {
		old := r.doc.clone()
		delete(old, "location") // which every PUT must give
		t.merge(w, doc, old)
	}
	lists := make([]any, len(t.inlineTypes))
	for i, child := range t.inlineTypes {
		lists[i] = doc.At("properties." + child.inline)
		doc.Remove("properties." + child.inline)
	}
	w.stored = append(w.stored, version{r, r.doc, r.hidden})
	w.edit(r, func() { w.absorb(r, doc) })
	for i, child := range t.inlineTypes {
		if err := w.placeChildren(r, child, lists[i]); err != nil {
			return err
		}
	}
	return nil
}

// spelled returns an address with the upper and lower case of its stored parent and of its type.
func (w *write) spelled(a address, t *resourceType) address {
	if parent := w.find(a.parent); parent != nil {
		a.parent = parent.id
		a.group = parent.group
	}
	a.typ = t.name
	a.id = t.name.ID(a.parent, a.name)
	switch t.name {
	case ResourceGroups:
		a.id = a.groupID()
	case UserAssignedIdentities, ManagedClusters:
		a.id = strings.Replace(a.id, "/resourceGroups/", "/resourcegroups/", 1)
	default:
	}
	return a
}

// edit changes a resource in a way that can be undone. The change must replace doc, not alter it, unless this write
// has stored that doc itself.
func (w *write) edit(r *resource, change func()) {
	before := *r
	w.undo = append(w.undo, func() {
		w.unlink(r)
		*r = before
		w.link(r)
	})
	w.unlink(r)
	change()
	w.link(r)
}

// absorb makes doc the body of r, as the server would store it.
func (w *write) absorb(r *resource, doc Resource) {
	t := r.kind
	for _, path := range slices.Concat([]string{"id", "name", "type", "etag", "properties.provisioningState"},
		t.derived) {
		doc.Remove(path)
	}
	for _, path := range t.generated {
		if w.by == byRequest || doc.At(path) == nil {
			doc.Set(path, r.doc.At(path))
		}
	}
	hidden := r.hidden.clone()
	for _, path := range t.writeOnly {
		if value := doc.At(path); value != nil {
			hidden[path] = value
			doc.Remove(path)
		}
	}
	for path, value := range t.defaults {
		doc.setDefault(path, value)
	}
	if t.tracked {
		w.absorbEnvelope(r, doc)
	} else {
		delete(doc, "location")
		delete(doc, "tags")
	}
	w.normalizeReferences(t, doc)
	r.doc = doc
	r.hidden = hidden
}

func (w *write) absorbEnvelope(r *resource, doc Resource) {
	if location := doc.Text("location"); location != "" {
		doc["location"] = region(location)
	}
	if r.kind.provider == network && r.typ != BastionHosts {
		doc.Set("properties.resourceGuid", cmp.Or(r.doc.Text("properties.resourceGuid"), w.newGUID()))
	}
	if w.by == byTest {
		return
	}
	if w.options.Variants.KeepOmittedTags {
		doc.setDefault("tags", r.doc["tags"])
	}
	for name, value := range w.options.PolicyTags {
		doc.SetTag(name, value)
	}
}

func (w *write) placeChildren(parent *resource, t *resourceType, value any) *Error {
	list, listed := value.([]any)
	if value != nil && (!listed || len(objectsIn(list)) != len(list)) {
		return invalidContent("%s is not a list of objects.", t.inline)
	}
	var named []*resource
	for _, doc := range objectsIn(list) {
		name := cmp.Or(doc.Name(), doc.ID()[strings.LastIndex(doc.ID(), "/")+1:])
		a, ok := parseAddress(t.name.ID(parent.id, name))
		if !ok || a.name != name || name == "" {
			return networkError("InvalidResourceName",
				"An element of %s has the name '%s', which is invalid.", t.inline, name)
		}
		if slices.Contains(named, w.find(a.id)) {
			return networkError("DuplicateResourceName",
				"Resource %s has two child resources with the same name (%s).", parent.id, name)
		}
		if err := w.place(a, doc); err != nil {
			return err
		}
		named = append(named, w.find(a.id))
	}
	if w.adding || w.by == byRequest && t.survives != nil && t.survives(w, listed) {
		return nil
	}
	for _, child := range w.childrenOf(parent.id, t.name) {
		if !slices.Contains(named, child) {
			w.discard(child)
		}
	}
	return nil
}

func (w *write) discard(child *resource) {
	for _, r := range w.subtree(child) {
		siblings := slices.Clone(w.children[key(r.parent)])
		w.drop(r)
		w.dropped = append(w.dropped, r)
		w.undo = append(w.undo, func() {
			w.add(r)
			w.children[key(r.parent)] = siblings
		})
	}
}

// settle completes and checks what has been placed, which may place more.
func (w *write) settle() *Error {
	if w.by == byTest {
		_ = w.completeAll() // what cannot be completed stays as it was given
		return nil
	}
	if err := firstRefusal(w.checkLinkedRights(), w.checkIdentityValues(), w.checkNestedResources()); err != nil {
		return err
	}
	for _, v := range w.stored {
		if err := firstRefusal(w.checkEnvelope(v), w.checkReferences(v.resource, v.old)); err != nil {
			return err
		}
	}
	if err := w.completeAll(); err != nil {
		return err
	}
	for _, v := range w.stored {
		if err := w.checkRules(v); err != nil {
			return err
		}
	}
	return w.checkUnused(w.dropped)
}

// completeAll goes on past an error and returns the first.
func (w *write) completeAll() (first *Error) {
	for i := 0; i < len(w.stored); i++ { //nolint:intrange // The list grows meanwhile.
		if v := w.stored[i]; v.kind.complete != nil {
			w.edit(v.resource, func() {
				err := v.kind.complete(w, v.resource, v.old)
				first = firstRefusal(first, err)
			})
		}
	}
	return first
}

func (w *write) rollBack() {
	for _, undo := range slices.Backward(w.undo) {
		undo()
	}
}

// changed tells whether the write altered anything at all, and anything but tags.
func (w *write) changed() (anything, beyondTags bool) {
	anything = len(w.dropped) > 0
	beyondTags = len(w.dropped) > 0
	for _, v := range w.stored {
		for _, doc := range []Resource{v.doc, v.old} {
			for name := range doc {
				if !reflect.DeepEqual(v.doc[name], v.old[name]) {
					anything = true
					beyondTags = beyondTags || name != "tags"
				}
			}
		}
	}
	return anything, beyondTags
}

// commit does what cannot be undone.
func (w *write) commit() {
	// Only a top-level Network resource keeps its etag through a PUT that changes nothing.
	first := w.stored[0]
	if anything, _ := w.changed(); anything || first.nested() || first.kind.provider != network {
		w.touch(first.resource)
	}
	if w.by == byRequest && first.state == stateFailed && !first.kind.protocol.update.polled() {
		first.state = stateSucceeded // there is no operation whose end would do that
	}
	for _, v := range w.stored {
		if v.old == nil && w.by == byRequest {
			w.journal.created[key(v.id)]++
		}
		if w.unit(v.resource).stamp == "" {
			w.touch(v.resource)
		}
	}
	for _, r := range w.dropped {
		w.afterRemoval(r, w.by)
	}
}

func (w *write) carryOut(op *operation) {
	for _, v := range w.stored {
		if v.kind.carryOut != nil && !v.gone {
			v.kind.carryOut(w, v, op)
		}
	}
}

// provide stores resources that Azure makes by itself, with nothing checked. It returns the first, or nil if a body is
// malformed.
func (s *Simulator) provide(by author, docs ...Resource) *resource {
	w := &write{Simulator: s, by: byTest, cloud: Public, adding: true}
	if w.seedAll(docs) != nil {
		return nil
	}
	w.by = by
	w.commit()
	return s.find(docs[0].ID())
}

// hiddenChanged tells whether the write gave a write-only field another value.
func (w *write) hiddenChanged(r *resource, path string) bool {
	return slices.ContainsFunc(w.stored, func(v version) bool {
		return v.resource == r && !reflect.DeepEqual(v.oldHidden[path], r.hidden[path])
	})
}
