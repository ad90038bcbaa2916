package plan_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type goldenInput struct {
	Cluster  json.RawMessage
	Features cluster.Features
	Port     int32
	Zones    []string
	Machines []struct {
		Name, Zone, Deployment string
		ControlPlane           bool
		Spec                   json.RawMessage
	}
}

func inner(document json.RawMessage) string {
	return strings.TrimSuffix(strings.TrimPrefix(string(document), "{"), "}")
}

func render(title string, g graph.Graph) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", title)
	for _, key := range slices.Sorted(maps.Keys(g.Defaults)) {
		fmt.Fprintf(&out, "pin %s=%s\n", key, g.Defaults[key])
	}
	for _, note := range g.Notes {
		fmt.Fprintf(&out, "note %s\n", note)
	}
	for _, r := range g.Resources {
		fmt.Fprintf(&out, "%s\n", r.ID)
		for _, id := range r.After {
			fmt.Fprintf(&out, "  after %s\n", id.Label())
		}
		if r.OwnedWith != "" {
			fmt.Fprintf(&out, "  owned with %s\n", r.OwnedWith.Label())
		}
		fmt.Fprintf(&out, "  %s\n", Convert[json.RawMessage](r.Want))
	}
	return strings.ReplaceAll(out.String(), Group.String()+"/providers/", "~") + "\n"
}

var _ = DescribeTable("A plan keeps its names, settings and pins",
	func(name string) {
		text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
		Expect(err).NotTo(HaveOccurred())
		input := Parse[goldenInput](string(text))
		c := NewCluster(inner(input.Cluster))
		c.Features = input.Features
		c.APIServerPort = input.Port
		c.Zones = input.Zones
		given := c.Object.DeepCopy()

		first := c.Graph()
		got := render(fmt.Sprintf("cluster at %v", c.Plan().Endpoint()), first)
		c.Built()
		Expect(Wants(c.Graph())).To(Equal(Wants(first)), "building changed the plan")
		c.Defaults = nil
		Expect(Wants(c.Graph())).To(Equal(Wants(first)), "losing the record changed the plan")
		Expect(c.Object).To(Equal(given))

		for _, spec := range input.Machines {
			m := c.Machine(spec.Name, inner(spec.Spec))
			m.ControlPlane = spec.ControlPlane
			m.FailureDomain = spec.Zone
			m.Deployment = spec.Deployment
			got += render("machine "+spec.Name, m.Graph())
			running := Wants(m.Built().Graph())
			m.Defaults = nil
			Expect(Wants(m.Graph())).To(Equal(running), "losing the record changed the plan")
		}

		golden := filepath.Join("testdata", name+".golden")
		if *update {
			Expect(os.WriteFile(golden, []byte(got), 0o600)).To(Succeed())
		}
		expected, err := os.ReadFile(golden)
		Expect(err).NotTo(HaveOccurred())
		Expect(got).To(BeComparableTo(string(expected)), "if the change is meant, run the test with -update")
	},
	func(name string) string { return name },
	Entry(nil, "default"),
	Entry(nil, "private"),
	Entry(nil, "dual-stack-twin"),
	Entry(nil, "edge-zone"),
	Entry(nil, "machine-options"),
)
