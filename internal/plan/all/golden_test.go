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

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type goldenInput struct {
	Cluster  json.RawMessage
	Features plan.Features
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

func render(title string, graph converge.Graph) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n", title)
	for _, key := range slices.Sorted(maps.Keys(graph.Defaults)) {
		fmt.Fprintf(&text, "pin %s=%s\n", key, graph.Defaults[key])
	}
	for _, note := range graph.Notes {
		fmt.Fprintf(&text, "note %s\n", note)
	}
	for _, r := range graph.Resources {
		fmt.Fprintf(&text, "%s\n", r.ID)
		for _, id := range r.After {
			fmt.Fprintf(&text, "  after %s\n", id.Label())
		}
		if r.OwnedWith != "" {
			fmt.Fprintf(&text, "  owned with %s\n", r.OwnedWith.Label())
		}
		fmt.Fprintf(&text, "  %s\n", convert[json.RawMessage](r.Want))
	}
	return strings.ReplaceAll(text.String(), group.String()+"/providers/", "~") + "\n"
}

var _ = DescribeTable("A plan keeps its names, settings and pins",
	func(name string) {
		text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
		Expect(err).NotTo(HaveOccurred())
		input := parse[goldenInput](string(text))
		w := newWorld(inner(input.Cluster))
		w.Features, w.APIServerPort, w.Zones = input.Features, input.Port, input.Zones
		given := w.Object.DeepCopy()

		first := w.graph()
		got := render(fmt.Sprintf("cluster at %v", w.cluster().Endpoint()), first)
		w.built()
		Expect(wants(w.graph())).To(Equal(wants(first)), "building changed the plan")
		w.Defaults = nil
		Expect(wants(w.graph())).To(Equal(wants(first)), "losing the record changed the plan")
		Expect(w.Object).To(Equal(given))

		for _, spec := range input.Machines {
			m := w.machine(spec.Name, inner(spec.Spec))
			m.ControlPlane, m.FailureDomain, m.Deployment = spec.ControlPlane, spec.Zone, spec.Deployment
			got += render("machine "+spec.Name, m.graph())
			running := wants(m.built().graph())
			m.Defaults = nil
			Expect(wants(m.graph())).To(Equal(running), "losing the record changed the plan")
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
	Entry(nil, "default"), Entry(nil, "private"), Entry(nil, "dual-stack-twin"), Entry(nil, "edge-zone"), Entry(nil, "machine-options"),
)
