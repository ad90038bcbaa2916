// Package doctor_test runs the built tool against a real API server. There is no kubelet, so specs write the
// status of pods, and a proxy in front of the server relays to a manager what the server would relay to a pod.
package doctor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func TestDoctor(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(env.Patience)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	RunSpecs(t, "Doctor")
}

// planted is in every Secret, and must be in no output.
const planted = "planted-7c1e"

var (
	ctx    = context.Background()
	server *env.Server
	// bare is what the doctor said before there was any CRD.
	bare doctor.Report

	// Each spec has a namespace, and an administrator who goes through the proxy.
	namespace string
	proxy     *faultproxy.Proxy
	admin     env.User
)

var _ = BeforeSuite(func() {
	// With this flag a webhook's Service is reached by its endpoints, so one without any is never dialled.
	server = must(env.Start(ctx, "--enable-aggregator-routing=true"))
	DeferCleanup(server.Stop)
	bare = examineAs(server.User)

	own := must(env.OwnCRDs())
	Expect(server.InstallCRDs(ctx,
		own.Only("AzureClusterIdentity", "AzureCluster", "AzureMachineTemplate", "AzureMachinePool", "AzureASOManagedCluster"),
		// One write then makes a machine with its status, and a spec makes a thousand.
		own.Only("AzureMachine").Edited(func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec.Versions[0].Subresources = nil }),
		must(env.ClusterAPICRDs()).Only("Cluster", "Machine", "MachinePool").Serving("v1beta2"),
	)).To(Succeed())
})

var _ = BeforeEach(func() {
	namespace = must(server.NewNamespace(ctx, "site"))
	proxy = must(faultproxy.Start(server.Config))
	DeferCleanup(proxy.Close)
	admin = userOf(proxy.Config)
})

var _ = AfterEach(func() {
	Expect(proxy.Requests(func(r faultproxy.Request) bool {
		return !slices.Contains([]string{"discover", "get", "list"}, r.Verb) && r.Resource != "subjectaccessreviews"
	})).To(BeEmpty(), "the tool only reads")
	Expect(proxy.Requests(func(r faultproxy.Request) bool { return r.Verb == "list" && !r.Query.Has("limit") })).To(BeEmpty(), "lists are paged")
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func userOf(config *rest.Config) env.User {
	GinkgoHelper()
	user := env.User{Config: config, Kubeconfig: filepath.Join(GinkgoT().TempDir(), "kubeconfig")}
	Expect(os.WriteFile(user.Kubeconfig, must(env.Kubeconfig(config)), 0o600)).To(Succeed())
	return user
}

func runAs(user env.User, args ...string) tool.Result {
	GinkgoHelper()
	result := must(tool.Run(ctx, user, args...))
	GinkgoWriter.Printf("$ capaz %s\n%.6000s%s", strings.Join(args, " "), result.Stdout, result.Stderr)
	Expect(result.Stdout + result.Stderr).NotTo(ContainSubstring(planted))
	return result
}

func run(args ...string) tool.Result {
	GinkgoHelper()
	return runAs(admin, args...)
}

// examineAs also holds every report to what scripts are promised.
func examineAs(user env.User, args ...string) (report doctor.Report) {
	GinkgoHelper()
	result := runAs(user, append([]string{"doctor", "-o", "json"}, args...)...)
	Expect(result.Stderr).To(BeEmpty())
	Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed())
	code := 0
	for _, finding := range report.Findings {
		Expect([]string{finding.Check, string(finding.Severity), finding.Reason, finding.Message, finding.Remedy}).NotTo(ContainElement(""))
		if finding.Severity != doctor.Info {
			code = 3
		}
	}
	if len(report.Skipped) > 0 {
		code = 3
	}
	Expect(result.Code).To(Equal(code))
	return report
}

func only(check string) string {
	return "--skip=" + strings.Join(slices.DeleteFunc(doctor.Checks(), func(name string) bool { return name == check }), ",")
}

// findings makes one check of the spec's namespace, in full.
func findings(check string, args ...string) []doctor.Finding {
	GinkgoHelper()
	report := examineAs(admin, append([]string{"-n", namespace, only(check)}, args...)...)
	Expect(report.Skipped).To(BeEmpty())
	return report.Findings
}

// finding matches by the name of the object, and by parts of the message or the remedy.
func finding(severity doctor.Severity, reason, name string, words ...string) OmegaMatcher {
	all := []OmegaMatcher{HaveField("Severity", severity), HaveField("Reason", reason), HaveField("Object.Name", name)}
	for _, word := range words {
		all = append(all, Or(HaveField("Message", ContainSubstring(word)), HaveField("Remedy", ContainSubstring(word))))
	}
	return And(all...)
}

// create makes objects with their status, by default in the spec's namespace, and removes them after the spec.
func create(format string, args ...any) env.Objects {
	GinkgoHelper()
	objects := must(env.ParseObjects(fmt.Appendf(nil, format, args...)))
	for _, object := range objects {
		if object.GetNamespace() == "" && must(server.Client.IsObjectNamespaced(object)) {
			object.SetNamespace(namespace)
		}
		status := object.Object["status"]
		Expect(server.Client.Create(ctx, object)).To(Succeed())
		DeferCleanup(func() error { return server.Delete(ctx, object) })
		if status != nil && object.GetKind() != "AzureMachine" {
			object.Object["status"] = status
			Expect(server.Client.Status().Update(ctx, object)).To(Succeed())
		}
	}
	return objects
}

func install(crds env.CRDs) {
	GinkgoHelper()
	Expect(server.InstallCRDs(ctx, crds)).To(Succeed())
	DeferCleanup(func() error { return server.RemoveCRDs(ctx, crds) })
}
