package manifest

import (
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

// Parse reads documents of YAML or JSON, and unpacks lists.
func Parse(data []byte) ([]*unstructured.Unstructured, error) {
	return parseWith(safeyaml.NewConverter(aliasAllowance), data)
}

func parseWith(converter *safeyaml.Converter, data []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	n := 0
	for raw, err := range documents(data, converter) {
		n++
		var document any
		if err == nil {
			err = utiljson.Unmarshal(raw, &document)
		}
		if err == nil && document != nil {
			objects, err = appendObjects(objects, document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, withoutValues(err))
		}
	}
	return objects, nil
}

// quotesValue matches the errors in which the parser repeats the value that it failed on, which may be a password.
var quotesValue = regexp.MustCompile(
	`unknown anchor|anchor '.*' value contains itself|invalid map key|[uU]nsupported map key|cannot decode`)

func withoutValues(err error) error {
	if quotesValue.MatchString(err.Error()) {
		return errors.New("a value begins with a character that is special in YAML, such as * { [ or !; " +
			"put the value in quotes")
	}
	return err
}

func appendObjects(objects []*unstructured.Unstructured, document any) ([]*unstructured.Unstructured, error) {
	fields, _ := document.(map[string]any)
	obj := &unstructured.Unstructured{Object: fields}
	switch {
	case obj.GetAPIVersion() == "" || obj.GetKind() == "":
		return nil, errors.New("it is not a Kubernetes object; give it an apiVersion and a kind")
	case obj.IsList():
		err := obj.EachListItem(func(item runtime.Object) (err error) {
			listed, _ := item.(*unstructured.Unstructured)
			objects, err = appendObjects(objects, listed.Object)
			return err
		})
		return objects, err
	case obj.GetName() == "" && obj.GetGenerateName() != "":
		obj.SetName(obj.GetGenerateName() + RandomSuffix)
	case obj.GetName() == "" && isAzureOrCore(obj):
		return nil, fmt.Errorf("its %s has no metadata.name; give it one, in quotes if it is a number",
			obj.GetKind())
	}
	return append(objects, obj), nil
}
