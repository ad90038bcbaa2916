package converge

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// verb says what a write does to a resource, in the word that messages and logs use.
type verb string

const (
	creating verb = "creating"
	updating verb = "updating"
	deleting verb = "deleting"
)

// reason is that of the halt while such a write is in progress.
func (v verb) reason() string {
	switch v {
	case creating:
		return infrav1.CreatingReason
	case updating:
		return infrav1.UpdatingReason
	default:
		return infrav1.DeletingReason
	}
}

func isProgressReason(reason string) bool {
	return reason == creating.reason() || reason == updating.reason() || reason == deleting.reason()
}
