package plan

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	nameTag = "Name"
	roleTag = "sigs.k8s.io_cluster-api-provider-azure_role"
	// cloudProviderTagPrefix and a Cluster's name mark a machine's resources for the cloud provider.
	cloudProviderTagPrefix = "kubernetes.io_cluster_"
	owned                  = "owned"
	commonRole             = "common"

	tagsField = "spec.additionalTags"

	// Azure takes 50 tags, and 15 in private DNS. The rest are ours.
	mostClusterTags = 46
	mostMachineTags = 45
	mostDNSTags     = 13

	longestTagName  = 512
	longestTagValue = 256
)

// tags are Azure tags, whose names ignore case.
type tags map[string]string

func (t tags) with(name, value string) tags { return t.overlaid(tags{name: value}) }
func (t tags) named(name string) tags       { return t.with(nameTag, name) }
func (t tags) inRole(role string) tags      { return t.with(roleTag, role) }

func (t tags) overlaid(over tags) tags {
	merged := tags{}
	maps.Copy(merged, t)
	for name := range over {
		maps.DeleteFunc(merged, func(other, _ string) bool { return strings.EqualFold(name, other) })
	}
	maps.Copy(merged, over)
	return merged
}

func (t tags) names() []string { return slices.Sorted(maps.Keys(t)) }

func (t tags) model() map[string]*string {
	model := make(map[string]*string, len(t))
	for name, value := range t {
		model[name] = &value
	}
	return model
}

func (p *problems) checkTags(extra tags, cluster string, most int) {
	p.atMost(tagsField, len(extra), most)
	distinct := p.distinct()
	for _, name := range extra.names() {
		distinct(tagsField, name)
		other, ownership := strings.CutPrefix(strings.ToLower(name), converge.ClusterTagPrefix)
		claims := strings.EqualFold(extra[name], owned)
		switch {
		case name == "" || utf8.RuneCountInString(name) > longestTagName || strings.ContainsAny(name, `<>%&\?/`):
			p.refuse(tagsField, `has the name %s: use 1 to %d characters, and none of <>%%&\?/`, quote(name), longestTagName)
		case utf8.RuneCountInString(extra[name]) > longestTagValue:
			p.refuse(tagsField, "has a value of over %d characters for %s: shorten it", longestTagValue, quote(name))
		case strings.EqualFold(name, converge.OwnerTag), ownership && claims != (other == cluster):
			p.refuse(tagsField, "has %s, which decides who may delete a resource: remove it", quote(name))
		}
	}
}

func (d *draft) noteTags(extra tags) {
	for _, name := range extra.names() {
		if strings.EqualFold(name, nameTag) || strings.EqualFold(name, roleTag) {
			d.note(tagsField, "has %s, which gives way to capaz's own tag of that name", quote(name))
		}
	}
}
