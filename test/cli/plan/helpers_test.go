package plan_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

// The API versions of capaz and of Cluster API.
var (
	infraVersion = infrav1.GroupVersion.String()
	coreVersion  = capi.Group + "/v1beta2"
)

// describeWrite puts a write in a form that a prediction and the manager's log have in common.
func describeWrite(action, id string, fields []string) string {
	return fmt.Sprint(action, " ", strings.ToLower(id), " ", slices.Compact(slices.Sorted(slices.Values(fields))))
}

func predicted(changes []converge.Change) (writes []string) {
	for _, c := range changes {
		var fields []string
		for _, f := range c.Fields {
			fields = append(fields, f.Path)
		}
		if c.Effect == converge.Run {
			writes = append(writes, describeWrite(c.Detail, c.ID.String(), nil))
		} else if c.Effect.Writes() {
			writes = append(writes,
				describeWrite(strings.TrimSuffix(string(c.Effect), "e")+"ing", c.ID.String(), fields))
		}
	}
	return writes
}

// written is what the manager has written in a fixture's subscription since the last call.
func written(s *fixture.Fixture) func() []string {
	seen := 0
	return func() (writes []string) {
		lines := s.Logged(`"Azure write"`, s.Subscription)()
		for _, line := range lines[seen:] {
			entry := decoded[struct {
				Action, Resource, Refused string
				Fields                    []string
			}](line)
			if entry.Refused == "" {
				writes = append(writes, describeWrite(entry.Action, entry.Resource, entry.Fields))
			}
		}
		seen = len(lines)
		return writes
	}
}

// planned runs capaz plan for a fixture, and checks that it has stored nothing, there or in Azure.
func planned(s *fixture.Fixture, user env.User, call tool.Call, code int, args ...string) dryrun.Result {
	GinkgoHelper()
	versions := func() (all []string) {
		for _, obj := range fixture.Must(s.Objects(ctx, s.Namespace)) {
			// The stand-ins for Cluster API and the garbage collector may still be at work on these.
			if obj.GetKind() != "Machine" && !strings.HasSuffix(obj.GetName(), "-azure-json") {
				all = append(all, fmt.Sprint(stack.Name(obj), " ", obj.GetGeneration()))
			}
		}
		return all
	}
	s.Settle()
	before := versions()
	writes := len(s.Azure.Writes(s.Subscription))
	result := run(as(user, call), append(args, "-o", "json", "-n", s.Namespace)...)
	Expect(result.Code).To(Equal(code))
	Expect(versions()).To(Equal(before))
	Expect(s.Azure.Writes(s.Subscription)).To(HaveLen(writes))
	return decoded[dryrun.Result](result.Stdout)
}

func plannedOver(s *fixture.Fixture, objects ...*unstructured.Unstructured) dryrun.Result {
	GinkgoHelper()
	return planned(s, s.User, piped(objects...), 3, "--live", "--server-side", "-f", "-")
}

// run calls capaz plan, and checks that it shows no secret.
func run(call tool.Call, args ...string) tool.Result {
	GinkgoHelper()
	call.Args = append([]string{"plan"}, args...)
	result := fixture.Must(call.Run(ctx))
	GinkgoWriter.Printf("$ capaz plan %s\n%s%s",
		strings.Join(args, " "), result.Stderr, result.Stdout[:min(len(result.Stdout), 4000)])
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
	list := fixture.Must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))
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
