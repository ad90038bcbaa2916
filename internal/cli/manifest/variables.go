package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// variable matches the start of what clusterctl fills in, such as ${REGION} or ${SIZE:=2}.
var variable = regexp.MustCompile(`\$\{ *[A-Za-z_]\w*`)

// scripted fields hold shell scripts and other programs' settings, in which ${NAME} can be meant.
var scripted = []string{"annotations", "settings", "protectedSettings", "configurationSettings", "patches"}

// variablesIn looks only at what bears on Azure.
func variablesIn(objects []*unstructured.Unstructured) (found []string) {
	var search func(any)
	search = func(value any) {
		switch value := value.(type) {
		case string:
			found = append(found, variable.FindAllString(value, -1)...)
		case []any:
			for _, item := range value {
				search(item)
			}
		case map[string]any:
			for name, field := range value {
				if !slices.Contains(scripted, name) {
					search([]any{name, field})
				}
			}
		}
	}
	for _, obj := range objects {
		if concerns(obj) {
			search(obj.Object)
		} else {
			search([]any{obj.GetName(), obj.GetNamespace(), At(obj.Object, "spec.replicas"), At(obj.Object, "spec.version"), At(obj.Object, "spec.machineTemplate")})
		}
	}
	return found
}

func unfilled(matches []string) error {
	if len(matches) == 0 {
		return nil
	}
	var names []string
	for _, match := range matches {
		names = append(names, "${"+strings.TrimLeft(match, "${ ")+"}")
	}
	slices.Sort(names)
	return fmt.Errorf("these variables are not filled in: %s. Set them, and pass the file through `clusterctl generate yaml --from FILE`",
		strings.Join(slices.Compact(names), ", "))
}
