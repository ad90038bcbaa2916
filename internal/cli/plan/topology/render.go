package topology

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

const (
	// longestTemplate is above the 10,240 characters that Cluster API takes.
	longestTemplate = 64 << 10
	// deepestBlock counts each "else if" as a level, as the parser does.
	deepestBlock   = 128
	deepestCall    = 32
	aliasAllowance = 256 << 10
	// stepCost is what an action costs besides its text, and what is made for each item of a list.
	stepCost = 64
)

var errTooNested = fmt.Errorf("a template has more than %d levels of blocks, or %d of calls to templates; nest it less",
	deepestBlock, deepestCall)

// renderer runs a class's templates within a budget. Go's templates have no limits of their own, so it adds
// calls to each template that pay for every step.
type renderer struct {
	budget
	// functions are those that the class may call, and meters those that the added calls use.
	functions, meters template.FuncMap
	depth             int
}

func newRenderer() *renderer {
	r := &renderer{}
	r.functions = r.meteredFunctions()
	r.meters = template.FuncMap{
		"_step":  func(cost float64) (string, error) { return "", r.spend(cost) },
		"_value": func(value any) (any, error) { return value, r.spendOn(value) },
		"_depth": func(change int) (string, error) {
			r.depth += change
			if r.depth > deepestCall {
				return "", errTooNested
			}
			return "", nil
		},
	}
	return r
}

// execute returns the text that a template writes.
func (r *renderer) execute(text string, variables object) ([]byte, error) {
	if strings.Contains(text, ".builtin.cluster.uid") {
		return nil, fmt.Errorf("%w, since they depend on builtin.cluster.uid", ErrUnknown)
	}
	parsed, err := r.parse(text)
	if err != nil {
		return nil, err
	}
	var rendered output
	r.depth = 0
	if err := parsed.Execute(&rendered, variables); err != nil {
		return nil, limitIn(err)
	}
	if bytes.Contains(rendered, []byte("<no value>")) {
		return nil, fmt.Errorf("%w, since a template uses a variable that is unset, or that only Cluster API can give",
			ErrUnknown)
	}
	return rendered, nil
}

// render returns the value that a template writes in YAML.
func (r *renderer) render(text string, variables object) (value any, err error) {
	rendered, err := r.execute(text, variables)
	if err != nil {
		return nil, err
	}
	asJSON, err := safeyaml.NewConverter(aliasAllowance).ToJSON(rendered)
	if err != nil {
		return nil, safeyaml.About("a template's output", err)
	}
	if err := json.Unmarshal(asJSON, &value); err != nil {
		return nil, err
	}
	return value, r.spendOn(value)
}

// limitIn returns the bare error of a limit that was met. The template's own error says where, but that may be a call
// which the user did not write.
func limitIn(err error) error {
	for _, limit := range []error{errTooLarge, errTooMuch, errTooNested} {
		if errors.Is(err, limit) {
			return limit
		}
	}
	return err
}

func (r *renderer) parse(text string) (*template.Template, error) {
	if len(text) > longestTemplate {
		return nil, fmt.Errorf("a template has more than %d KiB; shorten it", longestTemplate>>10)
	}
	if err := r.spend(float64(len(text) + stepCost)); err != nil {
		return nil, err
	}
	parsed, err := template.New("").Funcs(r.functions).Parse(text)
	if err != nil && strings.HasSuffix(err.Error(), "not defined") {
		return nil, fmt.Errorf("%w, since the tool lacks a function: %w", ErrUnknown, err)
	}
	if err != nil {
		return nil, err
	}
	for _, t := range parsed.Templates() {
		if err := meter(t.Root, 0); err != nil {
			return nil, err
		}
	}
	// The meters are defined only after parsing, so that the class itself cannot call them.
	return parsed.Funcs(r.meters), nil
}

// meter adds calls to a list of nodes. They charge the budget for the nodes each time the list runs, and for each
// value before it is printed or looped over.
func meter(list *parse.ListNode, depth int) error {
	if list == nil {
		return nil
	}
	if depth > deepestBlock {
		return errTooNested
	}
	var nodes []parse.Node
	cost := stepCost
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		own := node // The part of the node that is not in its inner lists.
		metered := []parse.Node{node}
		switch node := node.(type) {
		case *parse.ActionNode:
			meterValue(node.Pipe)
		case *parse.TemplateNode:
			metered = []parse.Node{call("_depth", 1), node, call("_depth", -1)}
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
			meterValue(node.Pipe)
		}
		if branch != nil {
			own = branch.Pipe
			for _, inner := range []*parse.ListNode{branch.List, branch.ElseList} {
				if err := meter(inner, depth+1); err != nil {
					return err
				}
			}
		}
		nodes = append(nodes, metered...)
		cost += stepCost + len(own.String())
	}
	list.Nodes = append([]parse.Node{call("_step", cost)}, nodes...)
	return nil
}

func meterValue(pipe *parse.PipeNode) { pipe.Cmds = append(pipe.Cmds, command("_value")) }

func command(function string, args ...parse.Node) *parse.CommandNode {
	args = append([]parse.Node{parse.NewIdentifier(function)}, args...)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: args}
}

func call(function string, n int) parse.Node {
	number := &parse.NumberNode{
		NodeType: parse.NodeNumber,
		Text:     strconv.Itoa(n),
		IsInt:    true,
		Int64:    int64(n),
		IsFloat:  true,
		Float64:  float64(n),
	}
	pipe := &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{command(function, number)}}
	return &parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipe}
}

// output takes what a template prints, up to largestValue.
type output []byte

func (o *output) Write(text []byte) (int, error) {
	if len(*o)+len(text) > largestValue {
		return 0, errTooLarge
	}
	*o = append(*o, text...)
	return len(text), nil
}
