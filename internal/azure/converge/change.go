package converge

import (
	"encoding/json"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Effect is what would become of a resource. Scripts read the values.
type Effect string

// The effects that a dry run reports.
const (
	Create Effect = "create"
	Update Effect = "update"
	Delete Effect = "delete"
	// Run is for an action.
	Run Effect = "run"
	// Leave is for a difference that would not be written.
	Leave Effect = "leave"
	// Use is for a resource that must exist already.
	Use Effect = "use"
)

// Writes reports whether the effect takes a write.
func (e Effect) Writes() bool { return e != Leave && e != Use }

// Change describes a write without making it. It holds no secret.
type Change struct {
	Effect Effect   `json:"effect"`
	ID     arm.ID   `json:"id"`
	Type   arm.Type `json:"type"`
	// Detail says what an action does, or why a difference is left.
	Detail string       `json:"detail,omitempty"`
	Fields []diff.Field `json:"fields,omitempty"`
	// Body is the request of a creation.
	Body map[string]any `json:"body,omitempty"`
}

func changeOf(effect Effect, id arm.ID) Change {
	return Change{Effect: effect, ID: id, Type: id.Type()}
}

// DescribeCreation returns the change that creates a resource, and the resource as Azure would then show it. It
// needs no Engine, and so serves a dry run that has no Azure to read.
func DescribeCreation(r graph.Resource, owner ownership.Owner, policy graph.Policy) (Change, arm.Live, error) {
	body, err := diff.Encode(r.Want)
	if err != nil {
		return Change{}, arm.Live{}, err
	}
	change := changeOf(Use, r.ID)
	if r.Ownership != graph.Borrowed {
		body = withOwnershipTags(r.ID, body, owner, policy)
		change = creationOf(r.ID, body)
	}
	live, err := asWritten(r.ID, body)
	return change, live, err
}

func describe(w write) Change {
	switch w.verb {
	case creating:
		return creationOf(w.id, w.result)
	case updating:
		change := changeOf(Update, w.id)
		change.Fields = w.patch.DescribeChanges()
		if w.step.live.Failed() {
			change.Detail = "it has failed, and is written again"
		}
		return change
	default:
		change := changeOf(Delete, w.id)
		if rules.IsGroup(w.id) {
			change.Detail = "with all that is in it"
		}
		return change
	}
}

func creationOf(id arm.ID, body jsondoc.Object) Change {
	change := changeOf(Create, id)
	change.Body = rules.For(id).Schema().Redact(body)
	return change
}

// asWritten returns what Azure would show once it had taken a body.
func asWritten(id arm.ID, body jsondoc.Object) (arm.Live, error) {
	doc, err := diff.Encode(body) // this makes a deep copy
	if err != nil {
		return arm.Live{}, err
	}
	doc["id"] = id
	delete(jsondoc.Map(doc, "properties"), "provisioningState")
	identity := jsondoc.Map(doc, "identity")
	if identity["type"] == "SystemAssigned" && identity["principalId"] == nil {
		identity["principalId"] = graph.Unknown
	}
	encoded, err := json.Marshal(doc)
	if err != nil {
		return arm.Live{}, err
	}
	return arm.ParseLive(encoded)
}
