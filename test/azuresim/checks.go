package azuresim

import (
	"net/http"
	"slices"
	"strings"
)

// checkEnvelope refuses a bad name, location, tag or zone.
func (w *write) checkEnvelope(v version) *Error {
	t := v.kind
	location := v.doc.Text("location")
	if t.names != nil && v.old == nil && !t.names.MatchString(v.name) {
		return networkError("InvalidResourceName", "Resource name %s is invalid. It must match %s.", v.name, t.names)
	}
	if !t.tracked {
		return nil
	}
	kind := "ResourceType"
	if t.name == ResourceGroups {
		kind = "ResourceGroup"
	}
	switch was := v.old.Text("location"); {
	case location == "":
		return gatewayError(http.StatusBadRequest, "LocationRequired",
			"The location property is required for this definition.")
	case (t.provider == privateDNS) != (location == "global") ||
		location != "global" && !slices.Contains(regions, location):
		return gatewayError(http.StatusBadRequest, "LocationNotAvailableFor"+kind,
			"The provided location '%s' is not available for resource type '%s'.", location, t.name)
	case was != "" && was != location:
		return gatewayError(http.StatusConflict, "Invalid"+strings.TrimSuffix(kind, "Type")+"Location",
			"The resource '%s' already exists in location '%s' and cannot be created in location '%s'.",
			v.name, was, location)
	}
	return firstRefusal(checkTags(t, v.doc["tags"]), checkZones(v.resource, location))
}

func checkZones(r *resource, location string) *Error {
	for _, zone := range r.doc.texts("zones") {
		if !slices.Contains(zonesOf(location), zone) {
			return networkError("LocationNotSupportAvailabilityZones",
				"The resource '%s' does not support availability zone '%s' at location '%s'.", r.id, zone, location)
		}
	}
	return nil
}

func (w *write) checkRules(v version) *Error {
	for _, field := range v.kind.immutable {
		if v.old != nil && !sameValue(v.old.At(field.path), v.doc.At(field.path)) {
			return field.refusal(v.resource, field.path)
		}
	}
	if v.kind.check == nil {
		return nil
	}
	return v.kind.check(w, v.resource, v.old)
}

// sameValue ignores case and the order of a list, and takes an empty list for none.
func sameValue(a, b any) bool {
	canonical := func(value any) []string {
		list, ok := value.([]any)
		if !ok && value != nil {
			list = []any{value}
		}
		var texts []string
		for _, element := range list {
			texts = append(texts, key(string(encode(element))))
		}
		slices.Sort(texts)
		return texts
	}
	return slices.Equal(canonical(a), canonical(b))
}
