package aso

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// turnOffOtherCategories lists the categories that a diagnostic setting leaves out as disabled. Azure answers with all
// that the resource has, so a list of only the stated ones would always differ.
func turnOffOtherCategories(body Body, live arm.Live) {
	shown, _ := jsondoc.Decode(live.Body) // what does not exist has no categories
	for _, path := range []string{"properties.logs", "properties.metrics"} {
		stated := jsondoc.List(object(body), path)
		known := jsondoc.List(shown, path)
		all := slices.Clone(stated)
		key := categoryKey(slices.Concat(stated, known))
		for _, item := range known {
			name := jsondoc.String(item, key)
			isNamed := func(other any) bool { return strings.EqualFold(jsondoc.String(other, key), name) }
			if name != "" && !slices.ContainsFunc(stated, isNamed) {
				all = append(all, object{key: name, "enabled": false})
			}
		}
		if len(all) > 0 {
			body.Set(path, all)
		}
	}
}

// categoryKey goes by the first item, because Azure refuses a list that mixes categories with groups of them.
func categoryKey(items []any) string {
	if len(items) > 0 && jsondoc.String(items[0], "categoryGroup") != "" {
		return "categoryGroup"
	}
	return "category"
}
