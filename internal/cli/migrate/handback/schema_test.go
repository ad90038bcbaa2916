package handback

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

type schemaNode = apiextensionsv1.JSONSchemaProps

// specSchemas has the schema of each kind's spec.
func specSchemas(crds env.CRDs, err error) map[string]schemaNode {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	schemas := map[string]schemaNode{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if version.Name == infrav1.GroupVersion.Version {
				schemas[crd.Spec.Names.Kind] = version.Schema.OpenAPIV3Schema.Properties["spec"]
			}
		}
	}
	return schemas
}

// unhandled lists the ways in which CAPZ's schema is narrower than ours at and below a path, and that no table has.
func unhandled(kind, path string, ours, capz schemaNode) (found []string) {
	isNeeded := func(path string) bool { return slices.Contains(neededFields[kind], path) }
	if accepts(ours, "") && !accepts(capz, "") && !isNeeded(path) && !slices.Contains(omittedIfEmpty[kind], path) {
		found = append(found, path+" may not be empty")
	}
	if narrower := narrowerBounds(ours, capz); narrower != "" {
		found = append(found, path+" has another "+narrower)
	}
	if ours.Items != nil && capz.Items != nil {
		found = append(found, unhandled(kind, path+"[]", *ours.Items.Schema, *capz.Items.Schema)...)
	}
	for name, field := range ours.Properties {
		path := jsondoc.Join(path, name)
		ofCAPZ, known := capz.Properties[name]
		if !known {
			if !slices.Contains(lackingFields[kind], path) {
				found = append(found, path+" is lacking")
			}
			continue
		}
		mayBeAbsent := !slices.Contains(ours.Required, name) && field.Default == nil && ofCAPZ.Default == nil
		filled := slices.ContainsFunc(requiredFields[kind], func(f requiredField) bool { return f.path == path })
		if slices.Contains(capz.Required, name) && mayBeAbsent && !filled && !isNeeded(path) {
			found = append(found, path+" is required")
		}
		found = append(found, unhandled(kind, path, field, ofCAPZ)...)
	}
	return found
}

func accepts(s schemaNode, value string) bool {
	encoded, _ := json.Marshal(value) // Strings always encode.
	isValue := func(allowed apiextensionsv1.JSON) bool { return string(allowed.Raw) == string(encoded) }
	return s.Type == "string" && regexp.MustCompile(s.Pattern).MatchString(value) &&
		(s.MinLength == nil || int64(len(value)) >= *s.MinLength) &&
		(s.Enum == nil || slices.ContainsFunc(s.Enum, isValue))
}

// narrowerBounds names a constraint by which CAPZ may refuse a value that is not empty, and that we accept.
func narrowerBounds(ours, capz schemaNode) string {
	lacksValue := func(v apiextensionsv1.JSON) bool {
		return string(v.Raw) != `""` && !slices.ContainsFunc(capz.Enum, func(allowed apiextensionsv1.JSON) bool {
			return string(allowed.Raw) == string(v.Raw)
		})
	}
	// Patterns cannot be compared, so one that we have is taken to be as strict as CAPZ's.
	for constraint, narrower := range map[string]bool{
		"type":      ours.Type != capz.Type,
		"enum":      capz.Enum != nil && (ours.Enum == nil || slices.ContainsFunc(ours.Enum, lacksValue)),
		"pattern":   capz.Pattern != "" && ours.Pattern == "" && ours.Enum == nil,
		"minimum":   isAbove(capz.Minimum, ours.Minimum),
		"minItems":  isAbove(capz.MinItems, ours.MinItems),
		"maximum":   isBelow(capz.Maximum, ours.Maximum),
		"maxItems":  isBelow(capz.MaxItems, ours.MaxItems),
		"maxLength": isBelow(capz.MaxLength, ours.MaxLength),
		"list key":  capz.XListMapKeys != nil && !slices.Equal(capz.XListMapKeys, ours.XListMapKeys),
	} {
		if narrower {
			return constraint
		}
	}
	return ""
}

func isAbove[T int64 | float64](capz, ours *T) bool {
	return capz != nil && (ours == nil || *capz > *ours)
}
func isBelow[T int64 | float64](capz, ours *T) bool {
	return capz != nil && (ours == nil || *capz < *ours)
}

var _ = Describe("A handback", func() {
	It("reads every kind", func() {
		Expect(kindNames()).To(ConsistOf(slices.Collect(maps.Keys(specSchemas(env.OwnCRDs())))))
	})

	It("mends, or stops at, all that capaz's CRDs accept and CAPZ's would drop or refuse", func() {
		ofCAPZ := specSchemas(env.CAPZCRDs(shared.Path("capz", "crds")))
		var missed []string
		for kind, ours := range specSchemas(env.OwnCRDs()) {
			capz, known := ofCAPZ[kind]
			if !known {
				Expect(lackingKinds).To(HaveKey(kind))
				continue
			}
			for _, difference := range unhandled(kind, "spec", ours, capz) {
				missed = append(missed, fmt.Sprintf("%s: %s", kind, difference))
			}
		}
		Expect(missed).To(BeEmpty())
	})
})

var _ = DescribeTable("For CAPZ's schema, a handback stops at", func(kind, body, problem string) {
	Expect(planned(kind, "demo", body, nil).stops).To(stopAt(problem))
},
	Entry("a template for scale sets", infrav1.AzureMachinePoolTemplateKind, "spec: {}", "of a kind that CAPZ lacks"),
	Entry("a template's labels", infrav1.AzureASOManagedClusterTemplateKind,
		"spec: {template: {metadata: {labels: {team: ''}}}}", "has spec.template.metadata, which CAPZ lacks"),
	Entry("an AKS cluster with no version", infrav1.AzureManagedControlPlaneKind, cluster(""), "has no spec.version"),
)

var _ = It("A handback passes a template whose metadata is empty", func() {
	Expect(planned(infrav1.AzureManagedClusterTemplateKind, "demo", "spec: {template: {metadata: {}}}", nil).stops).
		To(BeEmpty())
})
