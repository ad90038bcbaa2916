// Package preview_test holds `capaz plan` and --observe-only to what a manager then does.
package preview_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func TestPreview(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Preview")
}

var (
	ctx   = context.Background()
	suite *fixture.Suite
	// reader may read everything, and write nothing.
	reader env.User
)

var _ = Describe("Given a cluster", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		setup := fixture.Setup{}
		setup.Options.Features.MachinePool, setup.Options.Features.ASOAPI = true, true
		suite = fixture.NewSuite(setup)
		reader = must(suite.NewUser(ctx, "reader", env.Role{Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}},
			{APIGroups: []string{"authentication.k8s.io", "authorization.k8s.io"}, Resources: []string{"tokenreviews", "subjectaccessreviews"}, Verbs: []string{"create"}},
		}}))
	})

	Describe("capaz plan", planSpecs)
	Describe("a preview", limitSpecs)
	Describe("a preview's connections", guardSpecs)
	// These come last, since they put CAPZ's CRDs in the place of ours.
	Describe("--observe-only", observeSpecs)
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	return fixture.Must(value, err)
}

// run calls capaz plan, and sees that it shows no secret.
func run(call tool.Call, args ...string) tool.Result {
	GinkgoHelper()
	call.Args = append([]string{"plan"}, args...)
	result := must(call.Run(ctx))
	GinkgoWriter.Printf("$ capaz plan %s\n%s%s", strings.Join(args, " "), result.Stderr, result.Stdout[:min(len(result.Stdout), 4000)])
	Expect(stack.Markers(result.Stdout + result.Stderr)).To(BeEmpty())
	return result
}

func decoded[T any](text string) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}

// piped is a call that has the objects on its standard input.
func piped(objects ...*unstructured.Unstructured) tool.Call {
	GinkgoHelper()
	list := must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))
	return tool.Call{Stdin: strings.NewReader(string(list))}
}

func as(user env.User, call tool.Call) tool.Call {
	call.Environ = append(append(call.Environ, "KUBECONFIG="+user.Kubeconfig), suite.Azure.Env()...)
	return call
}

func azureChanges(result dryrun.Result) (changes []converge.Change) {
	for _, report := range result.Objects {
		changes = append(changes, report.Azure...)
	}
	return changes
}
