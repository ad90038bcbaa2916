package offline

import (
	"fmt"
	"io"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// node is a line of the tree.
type node struct {
	text     string
	children []*node
}

// Print writes each Cluster's resources as Azure nests them, and then all that there is to say.
func (r Result) Print(w io.Writer) {
	var roots []*node
	var total int64
	nodes := map[string]*node{}
	for _, o := range r.Objects {
		cluster := "Cluster " + o.Namespace + "/" + o.Cluster
		for _, change := range o.Azure {
			if nodes[cluster] == nil {
				nodes[cluster] = &node{text: cluster}
				roots = append(roots, nodes[cluster])
			}
			count := o.count(change)
			place(nodes, cluster, change.ID).text = line(change, count)
			if change.Effect == converge.Create {
				total += count
			}
		}
	}
	for _, root := range roots {
		fmt.Fprintln(w, root.text)
		root.print(w, "")
		fmt.Fprintln(w)
	}

	for _, assumption := range r.Assumptions {
		fmt.Fprintln(w, "assumed:", assumption)
	}
	problems := 0
	for _, o := range r.Objects {
		for _, note := range o.Notes {
			fmt.Fprintf(w, "note: %s %s/%s: %s\n", o.Kind, o.Namespace, o.Name, note)
		}
		for _, problem := range o.Problems {
			fmt.Fprintf(w, "problem: %s %s/%s: %s\n", o.Kind, o.Namespace, o.Name, problem)
			problems++
		}
	}
	fmt.Fprintf(w, "Resources to create: %d. Problems: %d.\n", total, problems)
}

func (o *Object) count(change converge.Change) int64 {
	switch {
	case o.Replicas == nil:
		return 1
	case change.Type == arm.AvailabilitySets:
		return min(*o.Replicas, 1)
	}
	return *o.Replicas
}

// place finds or makes a resource's node. One that is only on the way to another is not ours to create.
func place(nodes map[string]*node, root string, id arm.ID) *node {
	if id == "" {
		return nodes[root]
	}
	key := root + id.Key()
	if nodes[key] == nil {
		parent := place(nodes, root, id.Parent())
		nodes[key] = &node{text: id.Label() + "  (not created here)"}
		parent.children = append(parent.children, nodes[key])
	}
	return nodes[key]
}

// highlights are the fields that say most of a resource, and how to show them.
var highlights = []struct{ path, format string }{
	{"properties.addressSpace.addressPrefixes", "%s"},
	{"properties.addressPrefixes", "%s"},
	{"properties.addressPrefix", "%s"},
	{"properties.dnsSettings.fqdn", "%s"}, {"properties.hardwareProfile.vmSize", "%s"}, {"properties.vmSize", "%s"},
	{"properties.mode", "%s"}, {"properties.count", "nodes: %s"}, {"properties.kubernetesVersion", "Kubernetes %s"},
}

func line(change converge.Change, count int64) string {
	label := change.ID.Label()
	if count != 1 {
		label = fmt.Sprintf("%d × %s", count, label)
	}
	var details []string
	show := func(path, format string) {
		if value := jsondoc.Get(change.Body, path); value != nil {
			details = append(details, fmt.Sprintf(format, strings.Trim(fmt.Sprint(value), "[]")))
		}
	}
	switch {
	case change.Effect == converge.Use:
		details = []string{"must exist"}
	case change.Type == arm.Groups:
		show("location", "%s")
	case change.Type == arm.ScaleSets:
		show("sku.name", "%s")
		show("sku.capacity", "instances: %s")
	case change.Type == arm.RoleAssignments:
		details = []string{"role " + arm.ID(jsondoc.String(change.Body, "properties.roleDefinitionId")).Name()}
	}
	for _, h := range highlights {
		show(h.path, h.format)
	}
	if len(details) == 0 {
		return label
	}
	return label + "  (" + strings.Join(details, ", ") + ")"
}

func (n *node) print(w io.Writer, indent string) {
	for i, child := range n.children {
		branch, below := "├── ", "│   "
		if i == len(n.children)-1 {
			branch, below = "└── ", "    "
		}
		fmt.Fprintln(w, indent+branch+child.text)
		child.print(w, indent+below)
	}
}
