package aso

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/test/harness/sdkmodel"
)

// laterThanModel has the keys at the top of a body that Azure has added since the version of the SDK's model.
var laterThanModel = map[string]string{
	ClusterKind: "kind", "Workspace": "identity", "DataCollectionRule": "sku", "DataCollectionEndpoint": "sku",
}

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
			if fieldAt(path+"[]").form == nested {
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
	It("gives each kind a type that the engine knows, and an owner of its parent's type", func() {
		for name, k := range kinds {
			Expect(k.armType.Known()).To(BeTrue(), name)
			Expect(maps.Collect(rules.All())).To(HaveKey(k.armType), "%s would never be updated", name)
			if owner := kinds[k.owner]; owner != nil {
				Expect(k.ownerType()).To(Equal(owner.armType), name)
			}
		}
	})

	for name, k := range kinds {
		model := sdkmodel.Models[k.armType]
		if model == nil {
			continue
		}
		Context("for "+name, func() {
			var shape map[string]reflect.Type
			BeforeEach(func() { shape = shapeOf(k, reflect.TypeOf(model)) })
			later := func(key string) bool { return laterThanModel[name] == key }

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

			It("knows each of the model's maps, and takes none of its keys for a reference", func() {
				for path, t := range shape {
					Expect(fieldAt(path).key).To(BeEmpty(), path)
					if t.Kind() == reflect.Map {
						Expect(fieldAt(path).form).To(BeElementOf(opaque, keyed, identities), path)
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
