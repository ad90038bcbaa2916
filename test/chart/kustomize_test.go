package chart_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// kustomize builds a user's kustomization, whose paths start at the repository's root.
func kustomize(kustomization string) env.Objects {
	GinkgoHelper()
	dir := filepath.Dir(file("kustomization.yaml", kustomization))
	Expect(os.Symlink(repo.Path("config"), filepath.Join(dir, "config"))).To(Succeed())
	return must(env.ParseObjects([]byte(must(run(must(env.Tool("kustomize")), "build", dir)))))
}

var lineBreaks = regexp.MustCompile(`(\\n)+`)

func byName(objects env.Objects) map[string]map[string]any {
	GinkgoHelper()
	named := map[string]map[string]any{}
	for _, obj := range objects {
		// kustomize doubles the line breaks before the indented lines of a folded text, such as a CEL expression.
		text := lineBreaks.ReplaceAllLiteral(must(obj.MarshalJSON()), []byte(`\n`))
		Expect(obj.UnmarshalJSON(text)).To(Succeed())
		named[fmt.Sprintf("%s %s/%s", obj.GetKind(), obj.GetNamespace(), obj.GetName())] = obj.Object
	}
	Expect(named).To(HaveLen(len(objects)), "an object is there twice")
	return named
}

// asInChart makes the only three changes by which the chart may differ from kustomize's output.
func asInChart(objects env.Objects) env.Objects {
	GinkgoHelper()
	annotate := func(kind, name, value string) {
		for _, obj := range objects.OfKind(kind) {
			Expect(unstructured.SetNestedField(obj.Object, value, "metadata", "annotations", name)).To(Succeed())
		}
	}
	annotate("CustomResourceDefinition", "helm.sh/resource-policy", "keep")
	annotate("Deployment", installation.ImageAnnotation(installation.Capaz), "capaz:latest")
	return objects.Where(func(obj *unstructured.Unstructured) bool { return obj.GetKind() != "Namespace" })
}

var _ = DescribeTable("The chart equals", func(kustomization, flags string) {
	want := byName(asInChart(kustomize(kustomization)))
	got := byName(render(chart, strings.Fields("--set=image.repository=capaz,image.tag=latest "+flags)...))

	Expect(slices.Sorted(maps.Keys(got))).To(ConsistOf(slices.Sorted(maps.Keys(want))))
	for name := range want {
		Expect(got[name]).To(BeComparableTo(want[name]), name)
	}
},
	Entry("config/default", "resources: [config/default]", ""),
	Entry("the namespaced overlay", "{namespace: team-a, resources: [config/overlays/namespaced]}",
		"--namespace=team-a --set=namespaced=true"),
	Entry("the self-managed overlay", "resources: [config/overlays/self-managed]", "--set=aks=false"),
	Entry("the v1beta1-contract overlay", "resources: [config/overlays/v1beta1-contract]", "--set=contract=v1beta1"),
	Entry("config/prometheus and two replicas",
		"{resources: [config/default, config/prometheus], components: [config/components/high-availability]}",
		"--set=monitoring.enabled=true,replicas=2"),
	Entry("several of them in another namespace", `
namespace: infra
resources: [config/overlays/self-managed, config/prometheus]
components: [config/components/v1beta1-contract, config/components/high-availability]`,
		"--namespace=infra --set=aks=false,contract=v1beta1,replicas=2,monitoring.enabled=true"),
)
