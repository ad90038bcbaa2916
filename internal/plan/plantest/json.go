// Package plantest has the fixtures that the tests of the plans share. They need no server: Azure is a map of bodies,
// and a record is the defaults of the last plan. A spec is given as the inside of a YAML flow mapping.
package plantest

import (
	"encoding/json"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// Object is a JSON object.
type Object = map[string]any

// Parse decodes YAML, and fails on a field that T does not have.
func Parse[T any](text string) T {
	GinkgoHelper()
	var value T
	Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

// Convert converts a value by way of JSON.
func Convert[T any](from any) T {
	GinkgoHelper()
	text, err := json.Marshal(from)
	Expect(err).NotTo(HaveOccurred())
	var value T
	Expect(json.Unmarshal(text, &value)).To(Succeed())
	return value
}

// At follows a dotted path, in which a number picks an item of a list.
func At(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		fields, _ := value.(Object)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			value = fields[step]
		}
	}
	return value
}
