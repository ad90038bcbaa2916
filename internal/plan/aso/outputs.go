package aso

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Output is a value that a manifest wants written to a key of a store.
type Output struct {
	Store  Store
	Key    string
	Source Source
}

// Source is one of the constants below, or else the path of a value in the live resource.
type Source string

// The values that a resource's body does not hold.
const (
	// AdminCredentials and UserCredentials are a cluster's kubeconfigs.
	AdminCredentials Source = "adminCredentials"
	UserCredentials  Source = "userCredentials"
	// EndpointAddress is the first address of a private endpoint's network interface.
	EndpointAddress Source = "primaryNicPrivateIpAddress"

	// The keys of a workspace are spelled as in Azure's answer.
	primarySharedKey   Source = "primarySharedKey"
	secondarySharedKey Source = "secondarySharedKey"
	ownSubscription    Source = "subscriptionId"
)

// IsKubeconfig reports whether the output is one of a cluster's kubeconfigs.
func (o Output) IsKubeconfig() bool {
	return o.Source == AdminCredentials || o.Source == UserCredentials
}

// IsSharedKey reports whether the output is one of a workspace's keys.
func (o Output) IsSharedKey() bool {
	return o.Source == primarySharedKey || o.Source == secondarySharedKey
}

// In is the value that the resource itself shows, or empty.
func (s Source) In(live arm.Live) string {
	if s == ownSubscription {
		return live.ID.Subscription()
	}
	body, _ := jsondoc.Decode(live.Body) // what does not exist has no values
	return jsondoc.String(body, string(s))
}

var storeKinds = map[string]string{"secrets": SecretKind, "configMaps": ConfigMapKind}

func (m *Manifest) outputs() ([]Output, error) {
	sections, _ := m.spec["operatorSpec"].(object)
	var outputs []Output
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		entries, isObject := sections[section].(object)
		if !unset(sections[section]) && (storeKinds[section] == "" || !isObject) {
			return nil, m.Refuse("operatorSpec."+section, "is not supported; remove it. "+m.kind.offer())
		}
		for _, what := range slices.Sorted(maps.Keys(entries)) {
			path := section + "." + what
			entry, _ := entries[what].(object)
			o := Output{
				Store{storeKinds[section], jsondoc.String(entry, "name")},
				jsondoc.String(entry, "key"),
				m.kind.outputs[path],
			}
			switch {
			case entries[what] == nil:
				continue
			case o.Source == "":
				return nil, m.Refuse("operatorSpec."+path, "is not supported; remove it. "+m.kind.offer())
			case !isObjectName(o.Store.Name) || len(validation.IsConfigMapKey(o.Key)) > 0:
				return nil, m.Refuse("operatorSpec."+path,
					"must have the name and key of a "+o.Store.Kind+"; correct them")
			}
			outputs = append(outputs, o)
		}
	}
	return outputs, nil
}

func (k *kind) offer() string {
	if len(k.outputs) == 0 {
		return "This kind has no outputs."
	}
	return "This kind can write " + strings.Join(slices.Sorted(maps.Keys(k.outputs)), ", ") + "."
}
