package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drone/envsubst/v2"
	"github.com/drone/envsubst/v2/parse"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// ExpandVariables fills in variables such as ${REGION} and ${SIZE:=2}, with the library that clusterctl uses. A
// variable that has neither a value nor a default is an error.
func ExpandVariables(source []byte, getenv func(string) string) ([]byte, error) {
	tree, err := parse.Parse(string(source))
	if err != nil {
		return nil, fmt.Errorf(
			"a variable in it is malformed (%w); write ${NAME} or ${NAME:=default}, and $$ for $", err)
	}
	if missing := missingVariables(tree.Root, getenv); len(missing) > 0 {
		return nil, fmt.Errorf("set the variables %s, which have no default", sortedList(missing))
	}
	expanded, err := envsubst.Eval(string(source), getenv)
	return []byte(expanded), err
}

func missingVariables(node parse.Node, getenv func(string) string) []string {
	var children []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		children = node.Nodes
	case *parse.FuncNode:
		if getenv(node.Param) != "" {
			return nil
		}
		if hasDefault := slices.Contains([]string{"=", ":=", ":-"}, node.Name); !hasDefault {
			return []string{node.Param}
		}
		children = node.Args
	}
	var missing []string
	for _, child := range children {
		missing = append(missing, missingVariables(child, getenv)...)
	}
	return missing
}

// variableStart finds variables that were left unfilled. It matches only their start, so that it also finds those
// that envsubst cannot parse, such as ${ REGION }.
var variableStart = regexp.MustCompile(`\$\{ *([A-Za-z_]\w*)`)

// verbatimFields hold shell scripts and other programs' settings, in which ${NAME} may be meant literally.
var verbatimFields = []string{"annotations", "settings", "protectedSettings", "configurationSettings", "patches"}

// checkFilledIn fails if a field that affects Azure still holds a variable.
func checkFilledIn(objects []*unstructured.Unstructured) error {
	var names []string
	for _, obj := range objects {
		if isAzureOrCore(obj) {
			names = append(names, variablesIn(obj.Object)...)
			continue
		}
		names = append(names, variablesIn([]any{
			obj.GetName(),
			obj.GetNamespace(),
			jsondoc.Get(obj.Object, "spec.replicas"),
			jsondoc.Get(obj.Object, "spec.version"),
			jsondoc.Get(obj.Object, "spec.machineTemplate"),
		})...)
	}
	return unfilledError(names)
}

// variablesIn returns the variables in the strings and keys of a JSON value, each as ${NAME}.
func variablesIn(value any) []string {
	var names []string
	switch value := value.(type) {
	case string:
		for _, match := range variableStart.FindAllStringSubmatch(value, -1) {
			names = append(names, "${"+match[1]+"}")
		}
	case []any:
		for _, item := range value {
			names = append(names, variablesIn(item)...)
		}
	case jsondoc.Object:
		for name, field := range value {
			if !slices.Contains(verbatimFields, name) {
				names = append(names, variablesIn([]any{name, field})...)
			}
		}
	}
	return names
}

// unfilledError returns nil if there are no names.
func unfilledError(names []string) error {
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("these variables are not filled in: %s. "+
		"Set them, and pass the file through `clusterctl generate yaml --from FILE`", sortedList(names))
}

func sortedList(names []string) string { return strings.Join(sets.List(sets.New(names...)), ", ") }
