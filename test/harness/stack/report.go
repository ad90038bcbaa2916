package stack

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Report writes what helps to explain a failure: the objects in a namespace, the resources in a subscription and the
// end of every log. An empty namespace or subscription stands for all of them.
func (s *Stack) Report(ctx context.Context, to io.Writer, namespace, subscription string) {
	objects, err := s.Objects(ctx, namespace)
	fmt.Fprintf(to, "--- Objects (error: %v)\n%s--- Azure\n%s", err, Tree(objects), s.Azure.Tree(subscription))
	for _, name := range slices.Sorted(maps.Keys(s.Logs)) {
		lines := 10
		if strings.HasPrefix(name, "manager") {
			lines = 50
		}
		fmt.Fprintf(to, "--- End of the log of %s\n%s\n", name, s.Logs[name].Tail(lines))
	}
}

// Tree draws objects under their owners, each with its State.
func Tree(objects env.Objects) string {
	present := map[types.UID]bool{}
	for _, object := range objects {
		present[object.GetUID()] = true
	}
	children := map[types.UID]env.Objects{}
	for _, object := range objects {
		var parent types.UID
		for _, owner := range object.GetOwnerReferences() {
			if present[owner.UID] && (parent == "" || owner.Controller != nil && *owner.Controller) {
				parent = owner.UID
			}
		}
		children[parent] = append(children[parent], object)
	}

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	var draw func(object *unstructured.Unstructured, branch, indent string)
	draw = func(object *unstructured.Unstructured, branch, indent string) {
		fmt.Fprintf(table, "%s%s\t%s\n", branch, Name(object), State(object))
		below := children[object.GetUID()]
		for i, child := range below {
			if i < len(below)-1 {
				draw(child, indent+"├─ ", indent+"│  ")
			} else {
				draw(child, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, root := range children[""] {
		draw(root, "", "")
	}
	_ = table.Flush() // Writing to a strings.Builder cannot fail.
	return text.String()
}
