package doctor_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func userOf(config *rest.Config) env.User {
	GinkgoHelper()
	user := env.User{Config: config, Kubeconfig: filepath.Join(GinkgoT().TempDir(), "kubeconfig")}
	Expect(os.WriteFile(user.Kubeconfig, fixture.Must(env.Kubeconfig(config)), 0o600)).To(Succeed())
	return user
}

func runAs(user env.User, args ...string) tool.Result {
	GinkgoHelper()
	result := fixture.Must(tool.Run(ctx, user, args...))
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
		Expect([]string{finding.Check, string(finding.Severity), finding.Reason, finding.Message, finding.Remedy}).
			NotTo(ContainElement(""))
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
	return "--skip=" +
		strings.Join(slices.DeleteFunc(doctor.Checks(), func(name string) bool { return name == check }), ",")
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
	objects := fixture.Must(env.ParseObjects(fmt.Appendf(nil, format, args...)))
	for _, object := range objects {
		if object.GetNamespace() == "" && fixture.Must(server.Client.IsObjectNamespaced(object)) {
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

const (
	usualName  = "capz-controller-manager"
	capazImage = "example.com/capaz:v2.3.4"
	capzImage  = "example.com/cluster-api-azure-controller:v1.26.0"
	digest     = "example.com/payload@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

// deploy makes a Deployment with running pods. They have no address, so the API server relays nothing to them.
func deploy(name, image, args string, pods ...string) {
	GinkgoHelper()
	container := `{name: manager, image: "` + image + `", args: [` + args +
		`], env: [{name: MY_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]}`
	labels := "{cluster.x-k8s.io/provider: infrastructure-azure}"
	if name == "capi-provider" {
		labels = "{}"
	}
	create(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, labels: %s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {serviceAccountName: account, containers: [%[3]s]}
`, name, labels, container)
	for _, pod := range pods {
		create("apiVersion: v1\nkind: Pod\nmetadata: {name: %s, labels: {app: %s}}\nspec: {containers: "+
			"[%s]}\nstatus: {phase: Running}", pod, name, container)
	}
}
