package aso

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// models lacks FleetsMember and Extension, whose SDK modules are not among the dependencies.
var models = map[string]any{
	groupKind:                     armresources.ResourceGroup{},
	ClusterKind:                   armcontainerservice.ManagedCluster{},
	PoolKind:                      armcontainerservice.AgentPool{},
	"MaintenanceConfiguration":    armcontainerservice.MaintenanceConfiguration{},
	"VirtualNetwork":              armnetwork.VirtualNetwork{},
	"VirtualNetworksSubnet":       armnetwork.Subnet{},
	"NatGateway":                  armnetwork.NatGateway{},
	"PrivateEndpoint":             armnetwork.PrivateEndpoint{},
	"BastionHost":                 armnetwork.BastionHost{},
	"UserAssignedIdentity":        armmsi.Identity{},
	"FederatedIdentityCredential": armmsi.FederatedIdentityCredential{},
	"RoleAssignment":              armauthorization.RoleAssignmentCreateParameters{},
}

// laterThanModels are in later API versions than the one that a model describes.
var laterThanModels = []string{"ManagedCluster kind", "ManagedCluster apiServerAccessProfile.subnetReference"}

// keysOf gives a model's fields by their JSON keys. Those are only in the marshalling methods, so each field is set
// and encoded.
func keysOf(model reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	if model.Kind() != reflect.Struct || model.PkgPath() == "time" {
		return keys
	}
	for field := range model.Fields() {
		value, t := reflect.New(model), field.Type
		switch target := value.Elem().FieldByIndex(field.Index); t.Kind() {
		case reflect.Pointer:
			target.Set(reflect.New(t.Elem()))
		case reflect.Slice:
			target.Set(reflect.MakeSlice(t, 1, 1))
		case reflect.Map:
			target.Set(reflect.MakeMap(t))
		}
		text, err := json.Marshal(value.Interface())
		Expect(err).NotTo(HaveOccurred())
		encoded, err := jsondoc.Decode(text)
		Expect(err).NotTo(HaveOccurred())
		for key := range encoded {
			keys[key] = direct(t)
		}
	}
	return keys
}

func direct(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// shapeOf lists a model's types by the paths that the translator would send to them, were every key ASO's own.
func shapeOf(k *kind, model reflect.Type) map[string]reflect.Type {
	shape := map[string]reflect.Type{}
	var walk func(path string, t reflect.Type, stay []string, within []reflect.Type)
	walk = func(path string, t reflect.Type, stay []string, within []reflect.Type) {
		shape[path] = t
		switch {
		case slices.Contains(within, t), len(within) > 8:
		case t.Kind() == reflect.Slice:
			if k.fields[path+"[]"].form == nested {
				stay = []string{"name"}
			}
			walk(path+"[]", direct(t.Elem()), stay, within)
		case t.Kind() == reflect.Map:
			walk(path+".*", direct(t.Elem()), nil, within)
		default:
			keys := keysOf(t)
			if properties := keys["properties"]; stay != nil && properties != nil {
				maps.DeleteFunc(keys, func(key string, _ reflect.Type) bool { return !slices.Contains(stay, key) })
				for key, inner := range keysOf(properties) {
					if !slices.Contains(stay, key) {
						keys[key] = inner
					}
				}
			}
			for key, inner := range keys {
				if key != "properties" && key != "flowLogs" { // other resources, which no manifest describes in place
					walk(jsondoc.Join(path, key), inner, nil, append(within, t))
				}
			}
		}
	}
	walk("", model, append([]string{}, k.top...), nil)
	return shape
}

var _ = Describe("The table of kinds", func() {
	It("has a model for all but two", func() {
		Expect(slices.Collect(maps.Keys(kinds))).
			To(ConsistOf(append(slices.Collect(maps.Keys(models)), "FleetsMember", "Extension")))
	})

	for name, model := range models {
		Context("for "+name, func() {
			k := kinds[name]
			var shape map[string]reflect.Type
			BeforeEach(func() { shape = shapeOf(k, reflect.TypeOf(model)) })
			later := func(path string) bool { return slices.Contains(laterThanModels, name+" "+path) }

			It("keeps at the top what the model has there", func() {
				want := slices.DeleteFunc(slices.Collect(maps.Keys(keysOf(reflect.TypeOf(model)))), func(
					key string,
				) bool {
					return slices.Contains([]string{
						"id", "name", "type", "etag", "eTag", "systemData", "properties",
					}, key)
				})
				Expect(slices.DeleteFunc(slices.Clone(k.top), later)).To(ConsistOf(want))
			})

			It("sends each field to a key of the model that can take it", func() {
				for path, f := range k.fields {
					target := path
					if f.key != "" {
						target = path[:strings.LastIndexByte(path, '.')+1] + f.key
					}
					if later(path) {
						Expect(shape).NotTo(HaveKey(target))
						continue
					}
					Expect(shape).To(HaveKey(target))
					switch kind := shape[target].Kind(); f.form {
					case references:
						Expect(shape[target+"[]"].Kind()).To(Equal(reflect.String), path)
					case opaque:
						Expect(shape[target+".*"].Kind()).To(Equal(reflect.String), path)
					case keyed, identities:
						Expect(shape[target+".*"].Kind()).To(Equal(reflect.Struct), path)
					case nested:
						Expect(keysOf(shape[target])).To(And(HaveKey("name"), HaveKey("properties")), path)
					default:
						Expect(kind).To(Equal(reflect.String), path)
					}
				}
			})

			It("knows each of the model's maps, and refuses none of its keys", func() {
				for path, t := range shape {
					Expect(path).NotTo(MatchRegexp(indirect.String()))
					// A manifest gives only the ID of another resource, and not its tags.
					_, embedded := shape[strings.TrimSuffix(path, "tags")+"id"]
					if t.Kind() == reflect.Map && !embedded {
						Expect(k.fields).To(HaveKey(path))
					}
				}
			})

			It("reads each output from a string of the model", func() {
				for _, source := range k.outputs {
					if path, isPath := strings.CutPrefix(string(source), "properties."); isPath {
						Expect(shape).To(HaveKeyWithValue(path, reflect.TypeFor[string]()))
					}
				}
			})
		})
	}
})
