package plan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// draft is a plan under way: what it may look at, and what it has found so far.
type draft struct {
	problems
	place record.Place
	seen  converge.Observed
	// pinned is what the record holds, and pins what will replace it. Their keys are stored in
	// users' objects, so none may ever be renamed.
	pinned, pins map[string]string
	// pinsPrevail puts the record before the spec, for those who build on what the owner last accepted.
	pinsPrevail bool

	resources []converge.Resource
	listed    map[string]bool
	notes     []string
}

func newDraft(place record.Place, pinned map[string]string, seen converge.Observed) *draft {
	return &draft{place: place, seen: seen, pinned: maps.Clone(pinned), pins: map[string]string{}, listed: map[string]bool{}}
}

// settle pins a value that the spec may change: the spec's, else the record's, else the fallback.
func (d *draft) settle(key, stated, fallback string) string {
	value, pinned := d.pinned[key]
	if !pinned || stated != "" && !d.pinsPrevail {
		value = cmp.Or(stated, fallback)
	}
	d.pins[key] = value
	return value
}

// hold is settle for a value that may change only while nothing is built on the old one.
func (d *draft) hold(key, field, stated, fallback string, built func(old string) bool) string {
	old, pinned := d.pinned[key]
	if !pinned || stated == "" {
		return d.settle(key, stated, fallback)
	}
	if strings.EqualFold(old, stated) {
		return d.settle(key, "", "")
	}
	if !built(old) {
		return d.settle(key, stated, "")
	}
	if old == "" {
		d.refuse(field, "was unset when Azure's resources were made, and cannot be set now: remove it")
	} else {
		d.refuse(field, "changed from %s to %s, but Azure already has the former: restore it", quote(old), quote(stated))
	}
	return d.settle(key, "", "")
}

// changed reports whether a key now has another value than the record gave it.
func (d *draft) changed(key string) bool {
	old, pinned := d.pinned[key]
	return pinned && old != d.pins[key]
}

func (d *draft) forget(prefix string) {
	maps.DeleteFunc(d.pinned, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
}

func (d *draft) exists(id arm.ID) bool { return id.Name() != "" && d.seen.Get(id).Exists() }

// gone reports whether Azure was asked, and does not have the resource.
func (d *draft) gone(id arm.ID) bool { return d.seen != unseen{} && !d.exists(id) }

func (d *draft) foreign(id arm.ID) bool { return d.exists(id) && !d.seen.Owns(id) }

// existsIn is the usual test for hold: something of that name is in the scope.
func (d *draft) existsIn(scope arm.ID, t arm.Type) func(string) bool {
	return func(name string) bool { return d.exists(scope.Child(t, name)) }
}

func (d *draft) once(id arm.ID) func(string) bool {
	return func(string) bool { return d.exists(id) }
}

func (d *draft) group() arm.ID        { return arm.GroupID(d.place.Subscription, d.place.Group) }
func (d *draft) networkGroup() arm.ID { return arm.GroupID(d.place.Subscription, d.place.NetworkGroup) }
func (d *draft) network() arm.ID      { return d.networkGroup().Child(arm.Networks, d.place.Network) }

// add lists a resource, unless it is listed already or a bad spec left it without a name.
func (d *draft) add(r converge.Resource) {
	if !d.listed[r.ID.Key()] && r.ID.Name() != "" {
		d.listed[r.ID.Key()] = true
		d.resources = append(d.resources, r)
	}
}

// addOrBorrow lists a resource that may turn out to be someone else's. Such a one is held only to
// what the spec states of it, which may be nil, and not to our defaults.
func (d *draft) addOrBorrow(id arm.ID, want, stated any, after ...arm.ID) {
	if d.foreign(id) {
		want, after = stated, nil
	}
	if want == nil {
		want = struct{}{}
	}
	d.add(converge.Resource{ID: id, Want: want, After: after})
}

// note tells users something of a subject, which is a field of the spec or a resource in Azure.
func (d *draft) note(subject, format string, args ...any) {
	d.notes = append(d.notes, d.sentence(subject, format, args...))
}

func (d *draft) graph() (converge.Graph, error) {
	if d.err != nil {
		return converge.Graph{}, d.err
	}
	return converge.Graph{Resources: d.resources, Defaults: d.pins, Notes: d.notes}, nil
}

// unseen stands in for Azure where a plan may not look.
type unseen struct{}

func (unseen) Get(arm.ID) arm.Live { return arm.Live{} }
func (unseen) Owns(arm.ID) bool    { return false }

// Pins are flat text, so lists and numbers are spelled out.

func joined(values []string) string { return strings.Join(values, ",") }

func split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func numberText(n *int32) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(int(*n))
}

func number(text string) int32 {
	n, _ := strconv.ParseInt(text, 10, 32) // an edited pin reads as zero, and is checked like any value
	return int32(n)
}
