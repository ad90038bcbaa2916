package rules_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/test/harness/sdkmodel"
)

// pathsOf lists every path that a row names.
func pathsOf(row *rules.Type) []string {
	paths := slices.Clone(row.UsedBy)
	for path, field := range row.Fields {
		paths = append(paths, path)
		if field.After != "" {
			paths = append(paths, field.After)
		}
		if field.MergeKey != "" {
			paths = append(paths, path+"[]."+field.MergeKey)
		}
	}
	if row.PortRules != "" {
		paths = append(paths, "properties."+row.PortRules+"[].name")
	}
	return paths
}

// hasPath reports whether a model has a path, spelled exactly so. The SDK's structs have no JSON tags, so it fills in
// the fields along the path by their Go names, and looks for the path in the encoded result.
func hasPath(model any, path string) bool {
	GinkgoHelper()
	path = strings.TrimSuffix(path, ".*")
	value := reflect.New(reflect.TypeOf(model))
	fill(value.Elem(), strings.Split(strings.ReplaceAll(path, "[]", ".[]"), "."))
	doc, err := diff.Encode(value.Interface())
	Expect(err).NotTo(HaveOccurred())
	return slices.ContainsFunc(jsondoc.All(doc, path), func(found any) bool { return found != nil })
}

func fill(value reflect.Value, path []string) {
	rest := path[min(1, len(path)):]
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), path)
	case reflect.Interface:
		value.Set(reflect.ValueOf("anything"))
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), rest)
	case reflect.Map:
		item := reflect.New(value.Type().Elem()).Elem()
		fill(item, rest)
		value.Set(reflect.MakeMap(value.Type()))
		if len(path) > 0 {
			value.SetMapIndex(reflect.ValueOf(path[0]), item)
		}
	case reflect.Struct:
		field := value.FieldByNameFunc(func(name string) bool {
			return len(path) > 0 && strings.EqualFold(name, strings.ReplaceAll(path[0], "-", ""))
		})
		if field.IsValid() {
			fill(field, rest)
		}
	default:
	}
}

var _ = Describe("The paths in the rules", func() {
	rows := maps.Collect(rules.All())
	for _, t := range slices.Sorted(maps.Keys(rows)) {
		model := sdkmodel.Models[t]
		if model == nil {
			continue
		}
		It("of "+string(t)+" are in the SDK's model", func() {
			missing := slices.DeleteFunc(pathsOf(rows[t]), func(path string) bool { return hasPath(model, path) })
			Expect(missing).To(BeEmpty())
		})
	}

	DescribeTable("would not pass that check",
		func(path string) { Expect(hasPath(armnetwork.NatGateway{}, path)).To(BeFalse()) },
		Entry("if misspelt", "properties.publicAddresses"),
		Entry("in another case", "properties.publicIPAddresses"),
		Entry("without the brackets of a list", "properties.publicIpAddresses.id"),
	)
})
