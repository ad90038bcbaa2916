package plan_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/capaz-project/capaz/v2/internal/cli/plan/offline"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func example(name string) string {
	return string(fixture.Must(os.ReadFile(repo.Path("examples", name))))
}

func testdata(name string) string {
	return string(fixture.Must(os.ReadFile(filepath.Join("testdata", name))))
}

func planOffline(text string, args ...string) tool.Result {
	GinkgoHelper()
	return run(tool.Call{Stdin: strings.NewReader(text)}, append(args, "-f", "-")...)
}

// edited replaces the first of each text, which must be there, with the one that follows it.
func edited(text string, pairs ...string) string {
	GinkgoHelper()
	for pair := range slices.Chunk(pairs, 2) {
		Expect(text).To(ContainSubstring(pair[0]))
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

var _ = Describe("capaz plan -f", func() {
	It("draws the examples as a tree", func() {
		result := run(tool.Call{}, "-f", repo.Path("examples"))
		Expect(result.Code).To(BeZero())
		Expect(result.Stdout).To(Equal(testdata("examples.txt")))
	})

	It("plans each of CAPZ's templates", Label("full"), func() {
		for _, file := range fixture.Must(filepath.Glob(shared.Path("capz", "templates", "*.yaml"))) {
			args := []string{"-o", "json", "--feature-gates=EdgeZone=true", "-f", file}
			if strings.Contains(file, "apiserver-ilb") {
				args = append(args, "--feature-gates=APIServerILB=true")
			}
			if prefix, isTopology := strings.CutSuffix(file, "topology.yaml"); isTopology {
				args = append(args, "-f", prefix+"clusterclass.yaml")
			}
			result := run(tool.Call{}, args...)
			Expect(result.Code).To(BeZero(), file)
			if !strings.Contains(file, "clusterclass") {
				Expect(decoded[offline.Result](result.Stdout).Objects).
					To(ContainElement(HaveField("Azure", Not(BeEmpty()))), file)
			}
		}
	})

	It("reads a file however it was saved", func() {
		text := example("cluster.yaml")
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		plain := planOffline(text).Stdout
		for _, saved := range []string{
			"\ufeff" + windows,
			strings.ReplaceAll(text, "\n", "\r"),
			"---\n# nothing\n---\n" + text + "\n---\n",
			text + "---\n" + text,
			fixture.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
		} {
			Expect(planOffline(saved).Stdout).To(Equal(plain))
		}
		Expect(run(piped(fixture.Must(env.ParseObjects([]byte(text)))...), "-f", "-").Stdout).To(Equal(plain))
	})

	It("ignores the kinds of another provider in the same group", func() {
		const other = "---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureStackHCICluster, " +
			"metadata: {name: other}}\n"
		Expect(planOffline(example("cluster.yaml") + other)).To(Equal(planOffline(example("cluster.yaml"))))
	})

	It("gives each request's body, with no secret in it", func() {
		extension := "      vmExtensions: [{name: x, publisher: p, version: '1.0', protectedSettings: {a: " +
			"planted-secret-a}, settings: {b: 'https://b/c?sig=planted-secret-b'}}]\n"
		result := planOffline(edited(example("cluster.yaml"), "      vmSize:",
			extension+"      identity: SystemAssigned\n      vmSize:"), "-o", "json")
		Expect(result.Stdout).To(And(
			ContainSubstring(`"protectedSettings": "(hidden)"`), ContainSubstring(`"customData": "(hidden)"`),
			ContainSubstring(`"principalId": "(known after creation)"`),
			ContainSubstring(`"capaz_owner": "default/hello"`),
		))
	})

	It("grants each system-assigned identity its own role, on the cluster's group", func() {
		result := planOffline(strings.ReplaceAll(example("cluster.yaml"), "      vmSize:",
			"      identity: SystemAssigned\n      vmSize:"))
		Expect(result.Code).To(BeZero(), result.Stdout)
		Expect(result.Stdout).
			To(And(MatchRegexp(`\n    .── role assignment `), MatchRegexp(`\n    .── 2 × role assignment `)))
	})

	It("spreads machines over availability sets in a region without zones", func() {
		Expect(planOffline(example("cluster.yaml"), "--zones=").Stdout).
			To(ContainSubstring("── availability set hello_hello-workers-as\n"))
	})

	It("expands a ClusterClass with its variables and patches", func() {
		result := planOffline(testdata("class.yaml"))
		Expect(result.Code).To(BeZero())
		Expect(result.Stdout).To(And(
			ContainSubstring("resource group blue-rg  (northeurope)"),
			ContainSubstring("3 × VM blue-xxxxx-xxxxx  (Standard_D2s_v3)"),
			ContainSubstring("2 × VM blue-big-xxxxx-xxxxx-xxxxx  (Standard_D8s_v3)"),
			ContainSubstring("── VM blue-small-xxxxx-xxxxx-xxxxx  (Standard_D4s_v3)"),
		))
	})

	It("gives patches a worker's metadata, and starts it at the autoscaler's least size", func() {
		const size = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
		result := planOffline(edited(testdata("class.yaml"),
			"name: small, replicas: 1", "name: small, metadata: {labels: {size: Standard_B2s}, annotations: {"+size+
				"min-size: '4', "+size+"max-size: '9'}}",
			"valueFrom: {variable: size}",
			`valueFrom: {template: "{{ .builtin.machineDeployment.metadata.labels.size | default .size }}"}`,
			".builtin.cluster.name | lower", ".builtin.cluster.metadata.labels.team | default `shared`"))
		Expect(result.Stdout).To(And(
			ContainSubstring("resource group shared-rg"),
			ContainSubstring("4 × VM blue-small-xxxxx-xxxxx-xxxxx  (Standard_B2s)"),
			ContainSubstring("2 × VM blue-big-xxxxx-xxxxx-xxxxx  (Standard_D8s_v3)"),
		))
	})

	DescribeTable("says what is wrong or unknown",
		func(read func(string) string, name string, edits []string, code int, words string) {
			result := planOffline(edited(read(name), edits...))
			Expect(result.Stdout + result.Stderr).To(ContainSubstring(words))
			Expect(result.Code).To(Equal(code))
		},
		Entry("unfilled variables", example, "cluster.yaml",
			[]string{"westus2", "${REGION}", "replicas: 2", "replicas: ${COUNT:=2}"},
			1, "standard input: these variables are not filled in: ${COUNT}, ${REGION}."),
		Entry("broken YAML", example, "cluster.yaml", []string{"  location:", "\tlocation:"}, 1,
			"standard input: document 2: "),
		Entry("an unknown field", example, "cluster.yaml", []string{"  location:", "  resourcegroup: a\n  location:"},
			3, `AzureCluster default/hello: unknown field "spec.resourcegroup"`),
		Entry("an unknown field of Cluster API's", example, "cluster.yaml", []string{"replicas: 2", "replica: 2"}, 3,
			`unknown field "spec.replica"`),
		Entry("the wrong type", example, "cluster.yaml", []string{"location: westus2", "location: [a]"}, 3,
			"location cannot be of type array"),
		Entry("a count in quotes", example, "cluster.yaml", []string{"replicas: 1", `replicas: "3"`}, 3,
			"spec.replicas cannot be of type string"),
		Entry("a price that would take for ever to parse", example, "cluster.yaml",
			[]string{"      vmSize:", "      spotVMOptions: {maxPrice: '1e-999999999'}\n      vmSize:"},
			3, "spec.template.spec.spotVMOptions.maxPrice is not valid"),
		Entry("a refused template", example, "cluster.yaml",
			[]string{"      vmSize:", "      subnetName: a/b\n      vmSize:"},
			3, "KubeadmControlPlane default/hello-control-plane: AzureMachineTemplate hello-control-plane: "+
				"spec.template.spec.subnetName"),
		Entry("a dangling reference", example, "cluster.yaml", []string{
			"kind: AzureMachineTemplate\nmetadata:\n  name: ", "kind: AzureMachineTemplate\nmetadata:\n  name: x",
		},
			3, "it refers to AzureMachineTemplate hello-control-plane, which is not in these files"),
		Entry("a pool without its cluster", example, "machinepool.yaml", nil, 3,
			`spec.clusterName is "hello", and these files have no such Cluster`),
		Entry("AKS without a system pool", example, "aks.yaml", []string{"mode: System", "mode: User"}, 3,
			"AKS needs a system pool"),
		Entry("two agent pools of one name", example, "aks.yaml", []string{"  name: work\n", "  name: system\n"}, 3,
			"agent pool system belongs to AzureManagedMachinePool default/managed-system"),
		Entry("a paused system pool", example, "aks.yaml", []string{
			"kind: AzureManagedMachinePool\nmetadata:\n",
			"kind: AzureManagedMachinePool\nmetadata:\n  annotations: {cluster.x-k8s.io/paused: ''}\n",
		}, 0, "agent pool system"),
		Entry("an ASO pool that is newer than its cluster", example, "aks-inline.yaml",
			[]string{"      version: v1.34.1", "      version: v1.35.0"}, 3, "Problems: 1."),
		Entry("an ASO pool at odds with its MachinePool", example, "aks-inline.yaml",
			[]string{"      mode: System", "      count: 5\n      mode: System"},
			3, `spec.count is "5", but the MachinePool's spec.replicas is "2"`),
		Entry("a missing class", testdata, "class.yaml",
			[]string{"classRef: {name: standard}", "classRef: {name: other}"},
			0, "cannot be known offline without ClusterClass other"),
		Entry("a runtime extension", testdata, "class.yaml",
			[]string{"  patches:\n", "  patches:\n  - {name: outside, external: {generatePatchesExtension: a}}\n"},
			0, "patch outside of ClusterClass standard: its resources cannot be known offline"),
		Entry("a missing variable", testdata, "class.yaml", []string{"[{name: region, value: northeurope}]", "[]"}, 3,
			"requires variable region"),
		Entry("a misspelt variable", testdata, "class.yaml", []string{"{name: size, value:", "{name: sise, value:"}, 3,
			`variable "sise", which ClusterClass standard lacks`),
		Entry("the Cluster's UID", testdata, "class.yaml",
			[]string{".builtin.cluster.name | lower", ".builtin.cluster.uid | trunc 8"},
			0, "cannot be known offline, since they depend on builtin.cluster.uid"),
		Entry("a reference without its group", example, "cluster.yaml",
			[]string{"        apiGroup: infrastructure.cluster.x-k8s.io\n", ""},
			3, `it refers to AzureMachineTemplate hello-control-plane in API group ""`),
		Entry("a negative count", example, "cluster.yaml", []string{"replicas: 2", "replicas: -2"}, 3,
			"spec.replicas is -2"),
	)

	DescribeTable("says what does not go together",
		func(text func() []string, words string) {
			result := planOffline(strings.Join(text(), "\n---\n"))
			Expect(result.Stdout).To(ContainSubstring(words))
			Expect(result.Code).To(Equal(3))
		},
		Entry("clusters of the same name in two namespaces", func() []string {
			return []string{
				example("cluster.yaml"),
				strings.ReplaceAll(example("cluster.yaml"), "namespace: default", "namespace: other"),
			}
		}, "AzureCluster other/hello: resource group hello belongs to AzureCluster default/hello"),
		Entry("an identity that is not for the namespace", func() []string {
			return []string{
				example("cluster.yaml"), edited(example("identity.yaml"), "list: [default]", "list: [other]"),
			}
		}, "AzureClusterIdentity default/azure: namespace default is not allowed"),
		Entry("a MachineDeployment of an AKS cluster", func() []string {
			return []string{
				example("aks.yaml"), edited(example("cluster.yaml"), "clusterName: hello", "clusterName: managed"),
			}
		}, "MachineDeployment default/hello-workers: an AzureMachine needs an AzureCluster"),
	)

	It("repeats no value that YAML takes for syntax", func() {
		for _, value := range []string{
			"*planted", "{{planted}}", "{[planted]}", "!!int planted", "&planted [*planted]",
		} {
			result := planOffline(edited(example("identity.yaml"), "replace-with-the-client-secret", value))
			Expect(result.Stderr).
				To(And(ContainSubstring("put the value in quotes"), Not(ContainSubstring("planted"))), value)
		}
	})

	It("refuses flags that do not go together", func() {
		for _, args := range [][]string{
			{"a.yaml"}, {"-f", "a", "--server-side"}, {"--zones=1"}, {"-f", "a", "--feature-gates=Nope=true"},
		} {
			Expect(run(tool.Call{}, args...).Code).To(Equal(2))
		}
	})
})
