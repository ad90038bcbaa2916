package topology

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// The functions in this file turn fields of Cluster API's types into the JSON values that patches and unstructured
// objects hold. A field that is not set becomes nil.

func optional(value string) any {
	if value == "" {
		return nil
	}
	return value
}

func optionalCount(count *int32) any {
	if count == nil {
		return nil
	}
	return int64(*count)
}

func optionalList(values []string) any {
	if values == nil {
		return nil
	}
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list
}

// decoded returns a new copy on each call, which the caller may change.
func decoded(raw *apiextensionsv1.JSON) any {
	if raw == nil || raw.Raw == nil {
		return nil
	}
	var value any
	_ = utiljson.Unmarshal(raw.Raw, &value) // It was cut out of a valid document.
	return value
}

// mergeMetadata merges labels and annotations. Later parts prevail.
func mergeMetadata(parts ...clusterv1.ObjectMeta) object {
	labels, annotations := object{}, object{}
	for _, part := range parts {
		for name, value := range part.Labels {
			labels[name] = value
		}
		for name, value := range part.Annotations {
			annotations[name] = value
		}
	}
	return object{"labels": labels, "annotations": annotations}
}
