package main

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// progress reports each write to Azure, and each change in the state of an object.
type progress struct {
	screen *screen
	stack  *stack.Stack
	kinds  []string

	writes int
	// states holds the last state of each object, by Kind/name, or namespace/Kind/name outside the examples' namespace.
	states map[string]string
}

func (p *progress) update(ctx context.Context) error {
	objects, err := p.stack.Objects(ctx, metav1.NamespaceAll, p.kinds...)
	if err != nil {
		return err
	}
	for _, write := range p.stack.Azure.Writes("")[p.writes:] {
		what := path.Base(string(write.Type)) + "/" + path.Base(write.ID)
		if write.Code != "" {
			what = write.Code + ": " + what
		}
		p.screen.event(dim, "Azure "+write.Method, what)
		p.writes++
	}

	now := map[string]string{}
	for _, object := range objects {
		name := stack.Name(object)
		state := stack.State(object)
		// Until it has a phase, a Machine or Cluster only repeats what its parts say.
		if !strings.HasPrefix(name, "Azure") && reason(state) != state {
			state = ""
		}
		if object.GetNamespace() != namespace {
			name = object.GetNamespace() + "/" + name
		}
		now[name] = state
		// A message changes with each resource that is built, and the writes show those already.
		if reason(state) != reason(p.states[name]) {
			p.screen.event(styleOf(state), name, state)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.states)) {
		if _, exists := now[name]; !exists {
			p.screen.event(green, name, "gone")
		}
	}
	p.states = now
	return nil
}

// count returns how many objects of a kind are in a state.
func (p *progress) count(kind, state string) (n int) {
	for name, current := range p.states {
		if path.Dir(name) == kind && current == state {
			n++
		}
	}
	return n
}

func reason(state string) string {
	reason, _, _ := strings.Cut(state, ":")
	return reason
}

func styleOf(state string) style {
	if state == "Ready" || state == "Running" || state == "Provisioned" {
		return green
	}
	return plain
}
