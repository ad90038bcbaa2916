package virtual

import (
	"encoding/base64"
	"fmt"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// schemas are those of this project's CRDs.
var schemas = sync.OnceValues(func() (map[schema.GroupVersionKind]*apiextensionsv1.JSONSchemaProps, error) {
	crds, err := env.OwnCRDs()
	all := map[schema.GroupVersionKind]*apiextensionsv1.JSONSchemaProps{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			all[gvk] = version.Schema.OpenAPIV3Schema
		}
	}
	return all, err
})

// admit changes an object as the API server does before it stores one.
func admit(obj *unstructured.Unstructured) error {
	gvk := obj.GroupVersionKind()
	if gvk.GroupKind() == secretKind {
		return encodeStringData(obj)
	}
	all, err := schemas()
	if all[gvk] == nil {
		return err
	}
	if errs := applySchema(nil, obj.Object, all[gvk]); len(errs) > 0 {
		return apierrors.NewInvalid(gvk.GroupKind(), obj.GetName(), errs)
	}
	return nil
}

func encodeStringData(secret *unstructured.Unstructured) error {
	texts, _ := secret.Object["stringData"].(map[string]any)
	delete(secret.Object, "stringData")
	for key, text := range texts {
		encoded := base64.StdEncoding.EncodeToString(fmt.Append(nil, text))
		if err := unstructured.SetNestedField(secret.Object, encoded, "data", key); err != nil {
			return err
		}
	}
	return nil
}

// applySchema fills in defaults and drops nulls. It refuses a field that the schema lacks, where the API server would
// drop it, so that a misspelt one fails its spec.
func applySchema(path *field.Path, value any, s *apiextensionsv1.JSONSchemaProps) field.ErrorList {
	var errs field.ErrorList
	switch value := value.(type) {
	case []any:
		if s.Items == nil {
			return nil
		}
		for i, item := range value {
			errs = append(errs, applySchema(path.Index(i), item, s.Items.Schema)...)
		}
	case map[string]any:
		if len(s.Properties) == 0 {
			return nil
		}
		errs = applyDefaults(path, value, s)
		for name, child := range value {
			if property, known := s.Properties[name]; known {
				errs = append(errs, applySchema(path.Child(name), child, &property)...)
			} else {
				errs = append(errs, field.Forbidden(path.Child(name), "the CRD has no such field"))
			}
		}
	}
	return errs
}

func applyDefaults(path *field.Path, object map[string]any, s *apiextensionsv1.JSONSchemaProps) field.ErrorList {
	for name := range s.Properties {
		if object[name] != nil {
			continue
		}
		delete(object, name)
		if encoded := s.Properties[name].Default; encoded != nil {
			var value any
			if err := json.Unmarshal(encoded.Raw, &value); err != nil {
				return field.ErrorList{field.InternalError(path.Child(name), err)}
			}
			object[name] = value
		}
	}
	return nil
}
