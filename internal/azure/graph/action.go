package graph

import "github.com/capaz-project/capaz/v2/internal/azure/arm"

// Action is a write that no graph describes, such as deleting an instance of a scale set. An object has one
// action in progress at a time. An action must be safe to send twice, because a restart can repeat it.
type Action struct {
	On arm.ID
	// Verb says what is done, such as "scaling out". Actions with the same verb back off together.
	Verb string
	// Object completes the verb for a person, such as "scale set workers to 5".
	Object string
	// Reason is the reason of the halt while the action runs.
	Reason string
	Send   Request
	// Defaults, unless nil, replace those in the record, which is saved before the action is sent.
	Defaults map[string]string
}

func (a Action) String() string { return a.Verb + " " + a.Object }

// Request is what an action sends to Azure: a Patch, a Post or a DeleteAll.
type Request interface{ isRequest() }

// Patch changes the action's resource, provided that it is still as it was read.
type Patch struct {
	Read arm.Live
	// Body is a model of the Azure SDK.
	Body any
}

// Post runs a named operation of the action's resource.
type Post struct {
	Operation string
	// Body is a model of the Azure SDK.
	Body any
}

// DeleteAll deletes one or more resources together. The engine polls the first deletion only, since later
// reads show how the others went.
type DeleteAll struct{ IDs []arm.ID }

func (Patch) isRequest()     {}
func (Post) isRequest()      {}
func (DeleteAll) isRequest() {}
