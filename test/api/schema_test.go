package api_test

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

type schema = apiextensionsv1.JSONSchemaProps

// fieldsOf returns every node of a CRD's schema by its path, in which [] stands for a list's items and {} for a
// map's values.
func fieldsOf(crd *apiextensionsv1.CustomResourceDefinition) map[string]schema {
	fields := map[string]schema{}
	var walk func(string, schema)
	walk = func(path string, node schema) {
		fields[path] = node
		for name, child := range node.Properties {
			walk(path+"."+name, child)
		}
		if node.Items != nil {
			walk(path+"[]", *node.Items.Schema)
		}
		if node.AdditionalProperties != nil {
			walk(path+"{}", *node.AdditionalProperties.Schema)
		}
	}
	walk("", *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	return fields
}

// storage is what decides how a field's value and its owners are stored.
func storage(field schema) []any {
	return []any{field.Type, field.XIntOrString, field.XListType, field.XListMapKeys, field.XMapType}
}

var _ = DescribeTableSubtree("The schema of", func(kind string) {
	var (
		crd  *apiextensionsv1.CustomResourceDefinition
		ours map[string]schema
	)
	BeforeEach(func() {
		crd = crds.Only(kind)[0]
		ours = fieldsOf(crd)
	})

	It("can take the place of CAPZ's", func() {
		capz, err := env.CAPZCRDs(shared.Path("capz", "crds"))
		Expect(err).NotTo(HaveOccurred())
		original := capz.Only(kind)[0]
		Expect(crd.Spec.Names).To(Equal(original.Spec.Names))
		Expect(crd.Spec.Versions[0].Subresources).To(Equal(original.Spec.Versions[0].Subresources))

		for path, theirs := range fieldsOf(original) {
			if strings.HasPrefix(path, ".status.failureDomains") {
				Expect(ours[".status.failureDomains"].XPreserveUnknownFields).To(HaveValue(BeTrue()))
				continue
			}
			field, found := ours[path]
			Expect(found).To(BeTrue(), "%s is missing", path)
			Expect(storage(field)).To(Equal(storage(theirs)), path)
			if theirs.Default != nil {
				Expect(field.Default).To(Equal(theirs.Default), path)
			}
			if field.Enum != nil && theirs.Enum != nil {
				Expect(field.Enum).To(ContainElements(theirs.Enum), path)
			}
		}
	})

	It("bounds every list and string in the spec", func() {
		unbounded := maps.Clone(ours)
		maps.DeleteFunc(unbounded, func(path string, field schema) bool {
			// Values of maps, and the selector, have types that Kubernetes defines.
			exempt := !strings.HasPrefix(path, ".spec") || strings.HasSuffix(path, "{}") ||
				strings.Contains(path, ".selector.")
			bounded := field.MaxItems != nil || field.MaxLength != nil || field.Enum != nil
			return exempt || bounded || field.Type != "string" && field.Type != "array"
		})
		Expect(slices.Sorted(maps.Keys(unbounded))).To(BeEmpty())
	})
},
	EntryDescription("%s"),
	Entry(nil, cluster), Entry(nil, clusterTemplate), Entry(nil, identity),
	Entry(nil, machine), Entry(nil, machineTemplate),
	Entry(nil, pool), Entry(nil, poolMachine),
	Entry(nil, controlPlane), Entry(nil, controlPlaneTemplate), Entry(nil, agentPool), Entry(nil, agentPoolTemplate),
	Entry(nil, "AzureManagedCluster"), Entry(nil, "AzureManagedClusterTemplate"),
)
