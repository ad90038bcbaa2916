package doctor_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The tool", func() {
	DescribeTable("exits with 2, and asks nothing of the cluster, given", func(args, complaint string) {
		result := run(strings.Fields(args)...)
		Expect(result.Code).To(Equal(2))
		Expect(result.Stdout).To(BeEmpty())
		Expect(result.Stderr).To(And(ContainSubstring(complaint), ContainSubstring("--help")))
		Expect(proxy.Requests(faultproxy.Everything())).To(BeEmpty())
	},
		Entry("an unknown command", "docter", "doctor"),
		Entry("an unknown flag", "doctor --fix", "--fix"),
		Entry("an argument", "version now", "now"),
		Entry("an unknown format", "doctor -o yaml", "text or json"),
		Entry("an unknown check", "doctor --skip=kinds,nope", `"nope"`),
		Entry("a malformed namespace", "doctor -n a/b", "--namespace"),
		Entry("a malformed timeout", "doctor --request-timeout=soon", "--request-timeout"),
		Entry("an address that is no URL", "version --manager-url=localhost:9440", "as a URL"),
		Entry("no namespace to rescue", "rescue -n capz-system", "as an argument"),
		Entry("a malformed one", "rescue ../capz-system", "not the name of a namespace"),
		Entry("flags that contradict each other", "version --client --manager-url=http://localhost:9440", "client"),
	)

	Describe("exits with 1 and says why, given", func() {
		fails := func(user env.User, complaint string, args ...string) {
			GinkgoHelper()
			result := runAs(user, append([]string{"doctor"}, args...)...)
			Expect(result.Code).To(Equal(1))
			Expect(result.Stdout).To(BeEmpty())
			Expect(result.Stderr).To(ContainSubstring(complaint))
		}
		It("no kubeconfig", func() { fails(env.User{}, "found no cluster") })
		It("an unknown context", func() { fails(admin, "other", "--context=other") })
		It("a namespace that does not exist", func() { fails(admin, "namespace typo does not exist", "-n", "typo") })
		It("a wrong token", func() { fails(admin, "does not accept your credentials", "--token="+planted) })
		It("a server that is down", func() {
			address := fixture.Must(env.FreeAddress(ctx)).String()
			fails(userOf(&rest.Config{Host: "https://me:" + planted + "@" + address}),
				"cannot reach the API server at "+address)
		})
		It("a server that does not answer", func() {
			proxy.Inject(faultproxy.Everything(), faultproxy.Hang())
			fails(admin, "cannot reach the API server", "--request-timeout=300ms")
		})
	})

	It("prints its own version with no cluster", func() {
		result := runAs(env.User{}, "version", "--client", "-o", "json")
		Expect(result.Code).To(BeZero())
		Expect(result.Stdout).To(MatchRegexp(`^\{\s+"client": "v\d[^"]+"\s+\}\n$`))

		result = runAs(env.User{}, "version")
		Expect(result.Code).To(Equal(1))
		Expect(result.Stdout).To(HavePrefix("Client:"))
	})

	It("signs in through a credential plugin", func() {
		kubeconfig := fixture.Must(clientcmd.LoadFromFile(admin.Kubeconfig))
		const version = "client.authentication.k8s.io/v1"
		kubeconfig.AuthInfos["local"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: version, InteractiveMode: clientcmdapi.NeverExecInteractiveMode, Command: "echo",
			Args: []string{
				`{"apiVersion": "` + version + `", "kind": "ExecCredential", "status": {"token": "` +
					proxy.Config.BearerToken + `"}}`,
			},
		}}
		Expect(clientcmd.WriteToFile(*kubeconfig, admin.Kubeconfig)).To(Succeed())
		Expect(findings("kinds")).To(BeEmpty())
	})

	It("works as a kubectl plugin, with kubectl's flags and its own exit code", func() {
		plugins := GinkgoT().TempDir()
		Expect(os.Symlink(fixture.Must(env.Program("capaz")), filepath.Join(plugins, "kubectl-capaz"))).To(Succeed())
		kubectl := func(args ...string) (string, int) {
			command := exec.Command(fixture.Must(env.Asset("kubectl")), append([]string{"capaz"}, args...)...)
			command.Env = []string{"PATH=" + plugins}
			out, _ := command.CombinedOutput()
			return string(out), command.ProcessState.ExitCode()
		}

		out, code := kubectl("doctor", "--help")
		Expect(out).To(ContainSubstring("kubectl capaz doctor [flags]"))
		Expect(code).To(BeZero())

		out, code = kubectl("doctor", "--kubeconfig", server.Kubeconfig, "--context=local", "--as=nobody",
			"-n", namespace)
		Expect(out).To(And(ContainSubstring("SKIPPED manager"), ContainSubstring(`User "nobody" cannot list`)))
		Expect(code).To(Equal(3))
	})
})
