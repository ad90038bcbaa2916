// Package roundtrip_test has clusters go from CAPZ to capaz, back, and to capaz again. The tool, clusterctl and kubectl
// are the real programs, and stand-ins play CAPZ and ASO.
package roundtrip_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func TestRoundTrip(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Round trip")
}

const capazImage = "example.com/capaz:v2.3.4"

type object = unstructured.Unstructured

var ctx = context.Background()

// management is a management cluster, and the folder from which its operator works.
type management struct {
	*fixture.Suite
	folder string
	// capazRuns is set while the suite's controllers run.
	capazRuns bool
}

// newManagement starts one that has neither provider yet. It ends with the calling node.
func newManagement() *management {
	GinkgoHelper()
	const certManager = "cert-manager.io" // From its CRDs, clusterctl concludes that it is installed.
	m := &management{folder: GinkgoT().TempDir(), Suite: fixture.NewSuite(fixture.Setup{
		CRDs: []env.CRDs{
			fixture.ClusterAPI().Without("Cluster"),
			fixture.ClusterOfBothContracts(),
			env.SchemalessCRD(certManager, "Issuer", "v1"),
			env.SchemalessCRD(certManager, "Certificate", "v1"),
		},
		Options: manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true}},
	})}
	m.StopControllers()
	DeferCleanup(func() {
		if !m.capazRuns {
			m.StartControllers() // A suite ends by stopping them.
		}
	})

	release := exec.Command(fixture.Must(env.Tool("kustomize")), "build", repo.Path("config", "release"))
	m.write("capaz.yaml", strings.ReplaceAll(string(fixture.Must(release.Output())), "capaz:latest", capazImage))
	m.configureClusterctl()
	return m
}

// configureClusterctl gives it local repositories, with the stand-in for CAPZ's release as the provider azure.
func (m *management) configureClusterctl() {
	GinkgoHelper()
	components := string(fixture.Must(os.ReadFile("testdata/capz.yaml")))
	for _, crd := range fixture.CAPZCRDs() {
		components += "---\n" + string(fixture.Must(yaml.Marshal(crd)))
	}
	repository := func(folder, series, components string) string {
		m.write(filepath.Join(folder, "metadata.yaml"),
			"apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nkind: Metadata\nreleaseSeries: ["+series+"]\n")
		return m.write(filepath.Join(folder, "components.yaml"), components)
	}
	const namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: %s}\n"
	m.write("cluster-api/clusterctl.yaml", fmt.Sprintf(`
providers:
- {name: azure, type: InfrastructureProvider, url: %q}
- {name: cluster-api, type: CoreProvider, url: %q}
cert-manager: {url: %q}
`,
		repository("infrastructure-azure/v1.28.1", "{major: 1, minor: 28, contract: v1beta1}", components),
		repository("cluster-api/v1.14.2", "{major: 1, minor: 14, contract: v1beta2}", fmt.Sprintf(namespace, "capi")),
		repository("cert-manager/v1.0.0", "", fmt.Sprintf(namespace, "cert-manager"))))
}

func (m *management) write(name, text string) (path string) {
	GinkgoHelper()
	path = filepath.Join(m.folder, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

// shell runs a command line as an operator would paste it. Its proxy is the simulator, which refuses other hosts.
func (m *management) shell(command string) {
	GinkgoHelper()
	programs := []string{fixture.Must(env.Asset("kubectl")), fixture.Must(env.Tool("clusterctl"))}
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	shell.Dir = m.folder
	shell.Env = append(m.Azure.Env(),
		"PATH="+filepath.Dir(programs[0])+string(os.PathListSeparator)+filepath.Dir(programs[1]),
		"KUBECONFIG="+m.Kubeconfig, "HOME="+m.folder, "XDG_CONFIG_HOME="+m.folder,
		"CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off", env.CollectLess)
	output, err := shell.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s: %s", command, output)
}

// run runs one of the tool's migrations, while the stand-ins play their parts.
func (m *management) run(args ...string) (report migrate.Report) {
	GinkgoHelper()
	call := tool.Call{
		Args:    append(args, "--apply", "--timeout=80s", "-o", "json"),
		Environ: []string{"KUBECONFIG=" + m.Kubeconfig},
		Dir:     m.folder,
	}
	m.play()
	ended := make(chan tool.Result, 1)
	go func() {
		result, err := call.Run(ctx)
		if err != nil {
			result.Stderr += err.Error()
		}
		ended <- result
	}()
	for len(ended) == 0 {
		m.play()
		m.Wait(fixture.Pace.Soon())
	}
	result := <-ended
	Expect(stack.Markers(result.Stdout + result.Stderr)).To(BeEmpty())
	Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed(), result.Stderr)
	Expect(result.Code).To(BeElementOf(0, 3), result.Stderr)
	return report
}

func (m *management) takeover() migrate.Report { return m.run("takeover", "--manifest=capaz.yaml") }

func stopsOf(report migrate.Report) (problems []string) {
	for _, step := range report.Steps {
		for _, stop := range step.Stops {
			problems = append(problems, stop.Problem)
		}
	}
	return problems
}

// commandsIn returns the commands of those notes that match a pattern, in order.
func commandsIn(notes []string, pattern string) (commands []string) {
	for _, note := range notes {
		if parts := strings.Split(note, "`"); len(parts) > 1 && regexp.MustCompile(pattern).MatchString(note) {
			commands = append(commands, parts[1])
		}
	}
	return commands
}

// printedSteps matches the notes that say what is left to do.
const printedSteps = `^(next|then|once CAPZ runs)\b`

func fieldsOf(o *object) azuresim.Resource { return o.Object }

// list takes a kind that is not served for one with no objects.
func (m *management) list(kind schema.GroupVersionKind, namespace string) (found env.Objects) {
	GinkgoHelper()
	all := &unstructured.UnstructuredList{}
	all.SetGroupVersionKind(kind)
	if err := m.Client.List(ctx, all, client.InNamespace(namespace)); !meta.IsNoMatchError(err) {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
	for i := range all.Items {
		found = append(found, &all.Items[i])
	}
	return found
}
