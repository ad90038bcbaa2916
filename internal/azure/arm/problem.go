package arm

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// problem is the error object of Resource Manager.
type problem struct {
	Code    string    `json:"code"`
	Message string    `json:"message"`
	Target  string    `json:"target"`
	Details []problem `json:"details"`
}

// parseProblem reads an error body. Some services leave out the wrapper, and gateways answer in HTML.
func parseProblem(body []byte) problem {
	var answer struct {
		problem
		Error *problem `json:"error"`
	}
	_ = json.Unmarshal(body, &answer) // The fields that decode are used, and the rest stay empty.
	if answer.Error != nil {
		return *answer.Error
	}
	return answer.problem
}

// code is fit for a message: one short line.
func (p problem) code() string {
	const longest = 80
	return fmt.Sprintf("%.*s", longest, strings.TrimSpace(text.Printable(p.Code)))
}

// wrapperCodes are codes that say nothing themselves; the cause is their first detail.
var wrapperCodes = map[string]bool{
	"RetryableError": true, "ResourceGroupDeletionBlocked": true, "ResourceOperationFailure": true,
	"MultipleErrorsOccurred": true, "Canceled": true,
}

// cause returns the innermost problem that has a code of its own.
func (p problem) cause() problem {
	if !wrapperCodes[p.Code] || len(p.Details) == 0 {
		return p
	}
	detail := p.Details[0]
	if nested := parseProblem([]byte(detail.Message)); nested.Code != "" {
		detail = nested // A group's deletion quotes each provider's answer as text.
	}
	if detail.Code == "" {
		return p
	}
	return detail.cause()
}
