package arm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// Live is a resource as Azure reported it. The zero value is one that does not exist.
type Live struct {
	// ID is spelled as Azure spells it.
	ID        ID
	ETag      string
	Tags      map[string]string
	ManagedBy ID
	// State is the provisioning state; it is Succeeded for types that have none.
	State string
	Body  json.RawMessage
}

// Provisioning states that end an operation. Any other text means that one is running.
const (
	succeeded = "Succeeded"
	failed    = "Failed"
	canceled  = "Canceled"
)

// ParseLive reads the body that Azure returns for a resource.
func ParseLive(body []byte) (Live, error) {
	var head struct {
		ID         ID                `json:"id"`
		ETag       string            `json:"etag"`
		Tags       map[string]string `json:"tags"`
		ManagedBy  ID                `json:"managedBy"`
		Properties struct {
			State string `json:"provisioningState"`
		} `json:"properties"`
	}
	if err := json.Unmarshal(body, &head); err != nil {
		return Live{}, fmt.Errorf("the answer is not a resource: %w", err)
	}
	return Live{
		ID: head.ID, ETag: head.ETag, Tags: head.Tags, ManagedBy: head.ManagedBy,
		State: cmp.Or(head.Properties.State, succeeded), Body: body,
	}, nil
}

// Exists reports whether Azure has the resource, in whatever state.
func (l Live) Exists() bool { return l.ID != "" }

// Succeeded reports whether the last operation on the resource ended well.
func (l Live) Succeeded() bool { return strings.EqualFold(l.State, succeeded) }

// Failed reports whether the last operation on the resource ended badly.
func (l Live) Failed() bool {
	return strings.EqualFold(l.State, failed) || strings.EqualFold(l.State, canceled)
}

// Busy reports whether an operation is running. The body then shows what was asked for, not what is.
func (l Live) Busy() bool { return l.Exists() && !l.Succeeded() && !l.Failed() }

// Deleting reports whether the resource is being deleted.
func (l Live) Deleting() bool { return strings.EqualFold(l.State, "Deleting") }

// Tag looks a tag up as Azure does, without regard to the case of its name.
func (l Live) Tag(name string) string {
	for key, value := range l.Tags {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

type status struct{ Code, Message string }

// statuses are those of a VM's instance view, if the body has one.
func (l Live) statuses() []status {
	var view struct {
		Properties struct{ InstanceView struct{ Statuses []status } }
	}
	_ = json.Unmarshal(l.Body, &view) // The fields that decode are used, and the rest stay empty.
	return view.Properties.InstanceView.Statuses
}

// Failure is why a resource is in a failed state, as far as its body tells: only VMs keep the cause.
func (l Live) Failure() *Error {
	for _, status := range l.statuses() {
		if code, ok := strings.CutPrefix(status.Code, "ProvisioningState/failed/"); ok {
			return operationFailure(problem{Code: code, Message: status.Message})
		}
	}
	return operationFailure(problem{Code: l.State, Message: "Its last operation did not succeed."})
}

// Decode reads a resource into a model of the Azure SDK. One that does not exist gives the zero value.
func Decode[T any](l Live) (T, error) {
	var model T
	if !l.Exists() {
		return model, nil
	}
	if err := json.Unmarshal(l.Body, &model); err != nil {
		return model, fmt.Errorf("decoding %s: %w", l.ID.Label(), err)
	}
	return model, nil
}
