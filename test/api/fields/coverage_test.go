package fields_test

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// schemaFields lists the spec fields of each CRD, by kind.
func schemaFields() map[string][]string {
	all := map[string][]string{}
	for _, crd := range fixture.Must(env.OwnCRDs()) {
		kind := crd.Spec.Names.Kind
		for _, version := range crd.Spec.Versions {
			all[kind] = append(all[kind], leaves(version.Schema.OpenAPIV3Schema.Properties["spec"], "")...)
		}
	}
	return all
}

func leaves(schema apiextensionsv1.JSONSchemaProps, path string) (fields []string) {
	switch values := schema.AdditionalProperties; {
	case schema.Items != nil:
		return leaves(*schema.Items.Schema, path)
	case values != nil && values.Schema != nil && len(values.Schema.Properties) > 0:
		return leaves(*values.Schema, path+".*")
	case len(schema.Properties) == 0 && path != "":
		return []string{path[1:]}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		fields = append(fields, leaves(schema.Properties[name], path+"."+name)...)
	}
	return fields
}

func casesOf(kind string) (cases []fieldCase) {
	for _, e := range examples {
		cases = append(cases,
			slices.DeleteFunc(slices.Clone(e.cases), func(c fieldCase) bool { return c.kind != kind })...)
	}
	return cases
}

func (c fieldCase) covers(named, field string) bool {
	return named == field || c.noEffect != "" && strings.HasPrefix(field, named+".")
}

var _ = Describe("The cases", Ordered, ContinueOnFailure, func() {
	var schemas map[string][]string
	BeforeAll(func() { schemas = schemaFields() })

	It("are registered for every CRD", func() {
		Expect(slices.Sorted(maps.Keys(kinds))).To(ConsistOf(slices.Sorted(maps.Keys(schemas))))
	})

	It("name only fields that exist", func() {
		var unknown []string
		for _, e := range examples {
			for _, c := range e.cases {
				for _, named := range c.fields {
					if !slices.ContainsFunc(schemas[c.kind], func(field string) bool {
						return c.covers(named, field)
					}) {
						unknown = append(unknown, c.kind+" "+named)
					}
				}
			}
		}
		Expect(unknown).To(BeEmpty())
	})

	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		It("cover every field of "+kind, func() {
			Expect(schemas).To(HaveKey(kind))
			left := slices.Clone(schemas[kind])
			if object := kinds[kind]; object != "" {
				left = slices.DeleteFunc(left, func(field string) bool {
					// Cluster API copies the metadata, and the spec, to each object that it makes.
					return field == "template.spec" || strings.HasPrefix(field, "template.metadata") ||
						slices.Contains(schemas[object], strings.TrimPrefix(field, "template.spec."))
				})
			}
			for _, c := range casesOf(kind) {
				for _, named := range c.fields {
					left = slices.DeleteFunc(left, func(field string) bool { return c.covers(named, field) })
				}
			}
			Expect(strings.Join(left, "\n")).To(BeEmpty(), "these fields have no case")
		})
	}
})
