package plantest

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// IDs are those of a graph's resources of one type.
func IDs(g graph.Graph, t arm.Type) []arm.ID {
	var ids []arm.ID
	for _, r := range g.Resources {
		if r.ID.Type() == t {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Names are those of a graph's resources of one type.
func Names(g graph.Graph, t arm.Type) []string {
	var names []string
	for _, id := range IDs(g, t) {
		names = append(names, id.Name())
	}
	return names
}

// Wants are the bodies of all of a graph's resources.
func Wants(g graph.Graph) map[arm.ID]Object {
	all := map[arm.ID]Object{}
	for _, r := range g.Resources {
		all[r.ID] = Convert[Object](r.Want)
	}
	return all
}

// Want is the body of a resource that the graph must list.
func Want(g graph.Graph, t arm.Type, name string) Object {
	GinkgoHelper()
	i := slices.IndexFunc(g.Resources, func(r graph.Resource) bool { return r.ID.Type() == t && r.ID.Name() == name })
	Expect(i).NotTo(Equal(-1), "no %s %s among %v", t.Noun(), name, Names(g, t))
	return Convert[Object](g.Resources[i].Want)
}

// WantAt is the part of Want at a dotted path.
func WantAt(g graph.Graph, t arm.Type, name, path string) any {
	GinkgoHelper()
	return At(Want(g, t, name), path)
}

// BackendPools names those that the primary configuration of an interface is in.
func BackendPools(g graph.Graph, nic string) []string {
	GinkgoHelper()
	const path = "properties.ipConfigurations.0.properties.loadBalancerBackendAddressPools"
	pools, _ := WantAt(g, arm.NetworkInterfaces, nic, path).([]any)
	var names []string
	for _, pool := range pools {
		names = append(names, arm.ID(At(pool, "id").(string)).Name())
	}
	return names
}

// ExpectRefusal expects a refusal that has all the parts and a remedy, and that fits in a condition.
func ExpectRefusal(err error, parts ...string) {
	GinkgoHelper()
	Expect(err).To(HaveOccurred())
	halt := outcome.Of(err)
	Expect(halt.State).To(Equal(outcome.Blocked))
	Expect(halt.Reason).To(Equal(infrav1.InvalidSpecReason))
	Expect(len(halt.Message)).To(BeNumerically("<", 400))
	Expect(halt.Message).To(MatchRegexp(`: \w`), "no remedy")
	for _, part := range parts {
		Expect(halt.Message).To(ContainSubstring(part))
	}
}

// Essence is a body without its empty values, the ownership tag, which the engine adds, and the tag for the role scope,
// which CAPZ does not know.
func Essence(value any) any {
	switch value := value.(type) {
	case Object:
		kept := Object{}
		for name, child := range value {
			essence := Essence(child)
			if essence != nil && !strings.HasPrefix(name, graph.ClusterTagPrefix) && name != "capaz_role_scope" {
				kept[name] = essence
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var items []any
		for _, item := range value {
			items = append(items, Essence(item))
		}
		if len(items) == 0 {
			return nil
		}
		return items
	case string:
		if value == "" {
			return nil
		}
	}
	return value
}
