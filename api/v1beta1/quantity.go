package v1beta1

import (
	"bytes"
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantity is a number in Kubernetes' notation, such as `2`, `"0.05"`, `"50m"` or `"8Gi"`.
// ---
// It is a resource.Quantity of bounded size. The work of parsing or converting one of those grows with its length
// and with the value of its exponent, so that "1e-999999999" never ends. For the same reason the schema has a
// pattern, and no rule that calls quantity() in the API server.
//
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:MaxLength=64
// +kubebuilder:validation:Pattern=`^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$`
type Quantity struct {
	resource.Quantity `json:"-"`
}

const longestQuantity = 64

var (
	exponentOver99 = regexp.MustCompile(`[eE][+-]?0*[1-9][0-9]{2}`)

	errQuantity = errors.New(
		`use a number such as "0.05", of up to 64 characters, with any exponent a whole number from -99 to 99`)
)

// UnmarshalJSON implements json.Unmarshaler. It applies the schema's bounds itself, since CAPZ's CRDs have none.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if len(bytes.Trim(data, `"`)) > longestQuantity || exponentOver99.Match(data) ||
		q.Quantity.UnmarshalJSON(data) != nil {
		return errQuantity
	}
	return nil
}
