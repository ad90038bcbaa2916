package plan

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

// The names and values of tags, as CAPZ spells them.
const (
	// RoleTag says what a resource is for.
	RoleTag = "sigs.k8s.io_cluster-api-provider-azure_role"
	// CommonRole is the role of a resource that serves the whole cluster.
	CommonRole = "common"
)

// MaxClusterTags is how many additionalTags a cluster may have. Azure takes 50 tags, and capaz needs the rest.
const MaxClusterTags = 46

const (
	maxTagNameLength  = 512
	maxTagValueLength = 256
)

// Tags are Azure tags, whose names ignore case. No method changes the map.
type Tags map[string]string

// Merge adds tags, which replace those of the same name.
func (t Tags) Merge(over Tags) Tags {
	merged := Tags{}
	maps.Copy(merged, t)
	for name := range over {
		maps.DeleteFunc(merged, func(other, _ string) bool { return strings.EqualFold(name, other) })
	}
	maps.Copy(merged, over)
	return merged
}

// With adds or replaces one tag.
func (t Tags) With(name, value string) Tags { return t.Merge(Tags{name: value}) }

// WithName adds the tag with the resource's name.
func (t Tags) WithName(name string) Tags { return t.With(graph.NameTag, name) }

// WithRole adds RoleTag.
func (t Tags) WithRole(role string) Tags { return t.With(RoleTag, role) }

// Names lists the names in order.
func (t Tags) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Model is the form that the SDK's models take.
func (t Tags) Model() map[string]*string {
	model := make(map[string]*string, len(t))
	for name, value := range t {
		model[name] = &value
	}
	return model
}

// CheckTags checks the additionalTags of an object that belongs to the named cluster.
func (p *Problems) CheckTags(path *field.Path, additionalTags Tags, cluster string, limit int) {
	const forbidden = `<>%&\?/`
	p.AtMost(path, len(additionalTags), limit)
	distinct := p.Distinct()
	for _, name := range additionalTags.Names() {
		distinct(path, name)
		value := additionalTags[name]
		switch {
		case name == "" || utf8.RuneCountInString(name) > maxTagNameLength || strings.ContainsAny(name, forbidden):
			p.Refuse(path, "has the name %s: use 1 to %d characters, and none of %s",
				Quote(name), maxTagNameLength, forbidden)
		case utf8.RuneCountInString(value) > maxTagValueLength:
			p.Refuse(path, "has a value of over %d characters for %s: shorten it", maxTagValueLength, Quote(name))
		case changesOwner(name, value, cluster):
			p.Refuse(path, "has %s, which decides who may delete a resource: remove it", Quote(name))
		}
	}
}

// changesOwner reports whether a tag would give a resource to someone else, or take it from the cluster.
func changesOwner(name, value, cluster string) bool {
	if strings.EqualFold(name, graph.OwnerTag) {
		return true
	}
	named, isClusterTag := strings.CutPrefix(strings.ToLower(name), graph.ClusterTagPrefix)
	return isClusterTag && strings.EqualFold(value, graph.Owned) != (named == cluster)
}

// NoteReplacedTags names the additionalTags that capaz's own tags replace.
func (d *Draft) NoteReplacedTags(path *field.Path, additionalTags Tags) {
	for _, name := range additionalTags.Names() {
		if strings.EqualFold(name, graph.NameTag) || strings.EqualFold(name, RoleTag) {
			d.Note(path, "has %s, which gives way to capaz's own tag of that name", Quote(name))
		}
	}
}
