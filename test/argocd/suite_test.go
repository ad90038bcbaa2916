// Package argocd_test runs the health checks of config/argocd in the Lua interpreter that Argo CD uses.
package argocd_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestArgoCD(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Argo CD")
}

const (
	healthy     = "Healthy"
	progressing = "Progressing"
	degraded    = "Degraded"
	suspended   = "Suspended"
)

var (
	ctx       = context.Background()
	patchFile = repo.Path("config", "argocd", "health.yaml")
	// scripts are what the patch adds to argocd-cm.
	scripts map[string]string
)

var _ = BeforeSuite(func() {
	var patch corev1.ConfigMap
	Expect(yaml.UnmarshalStrict(fixture.Must(os.ReadFile(patchFile)), &patch)).To(Succeed())
	scripts = patch.Data
})

// keyOf is where Argo CD looks for the script of one of capaz's kinds.
func keyOf(kind string) string {
	return "resource.customizations.health." + infrav1.GroupVersion.Group + "_" + kind
}

type health struct{ Status, Message string }

// be matches a health with this status, whose message has all the words.
func be(status string, words ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Status", status)}
	for _, word := range words {
		matchers = append(matchers, HaveField("Message", ContainSubstring(word)))
	}
	return And(matchers...)
}

// healthOf runs a kind's script on an object. Without useOpenLibs, Argo CD opens Lua's base and table libraries, and
// beyond those only a way to load its own few functions for the time. So what runs here runs there.
func healthOf(kind string, object any) health {
	GinkgoHelper()
	Expect(scripts).To(HaveKey(keyOf(kind)))
	var fields map[string]any
	Expect(json.Unmarshal(fixture.Must(json.Marshal(object)), &fields)).To(Succeed())
	fields["kind"] = kind

	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable} {
		state.Pop(open(state))
	}
	state.SetGlobal("obj", toLua(state, fields))
	Expect(state.DoString(scripts[keyOf(kind)])).To(Succeed())

	result := state.Get(-1)
	Expect(result.Type()).To(Equal(lua.LTTable))
	text := func(field string) string { return lua.LVAsString(state.GetField(result, field)) }
	return health{Status: text("status"), Message: text("message")}
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		list := state.NewTable()
		for _, item := range value {
			list.Append(toLua(state, item))
		}
		return list
	case map[string]any:
		table := state.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	}
	return lua.LNil
}
