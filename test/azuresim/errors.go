package azuresim

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Error is a refusal by Azure, or the failure of an operation.
//
// In the messages of an injected one, {id}, {name}, {subscription}, {client} and {action} stand for those of
// the request.
type Error struct {
	Status  int // the HTTP status; not used for a failed operation
	Code    string
	Subcode string // AKS has these
	Message string
	Target  string
	Details []Error
	// RetryAfter is sent, rounded up to whole seconds, if it is not zero.
	RetryAfter time.Duration
	// Gateway marks an answer of Resource Manager itself, not of a provider.
	Gateway bool
	// Unwrapped leaves out the enclosing {"error": ...}.
	Unwrapped bool
	// HTML sends Message as a web page.
	HTML bool
}

func (e *Error) Error() string {
	return e.Code + ": " + e.Message
}

func (e *Error) document() Resource {
	doc := Resource{"code": e.Code, "message": e.Message}
	if e.Subcode != "" {
		doc["subcode"] = e.Subcode
	}
	if e.Target != "" {
		doc["target"] = e.Target
	}
	if e.Details != nil {
		details := []Resource{}
		for _, detail := range e.Details {
			details = append(details, detail.document())
		}
		doc["details"] = details
	}
	return doc
}

func (e *Error) reply() *reply {
	r := newReply(e.Status, Resource{"error": e.document()})
	r.code = e.Code
	if e.Unwrapped {
		r.body = e.document()
	}
	if e.HTML {
		r.body = []byte(
			"<html>\r\n<head><title>" + e.Message + "</title></head>\r\n<body>\r\n<center><h1>" + e.Message +
				"</h1></center>\r\n</body>\r\n</html>\r\n")
		r.header.Set("Content-Type", "text/html")
	}
	if e.Gateway {
		r.header.Set("X-Ms-Failure-Cause", "gateway")
	}
	if e.RetryAfter > 0 {
		r.retryAfter(e.RetryAfter)
	}
	return r
}

// about fills in the placeholders.
func (e *Error) about(request Request) *Error {
	a, _ := parseAddress(request.ID)
	verb := "write"
	switch request.Method {
	case http.MethodGet:
		verb = "read"
	case http.MethodDelete:
		verb = "delete"
	}
	filled := *e
	filled.Message = strings.NewReplacer("{id}", request.ID, "{name}", a.name, "{subscription}", a.subscription,
		"{client}", request.ClientID, "{action}", string(request.Type)+"/"+verb).Replace(e.Message)
	filled.Details = e.Details[:0:0]
	for _, detail := range e.Details {
		filled.Details = append(filled.Details, *detail.about(request))
	}
	return &filled
}

func (e *Error) withDetail(code, format string, args ...any) *Error {
	e.Details = append(e.Details, *refusal(0, code, format, args...))
	return e
}

func refusal(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func gatewayError(status int, code, format string, args ...any) *Error {
	err := refusal(status, code, format, args...)
	err.Gateway = true
	return err
}

func networkError(code, format string, args ...any) *Error {
	err := refusal(http.StatusBadRequest, code, format, args...)
	err.Details = []Error{}
	return err
}

func invalidParameter(target, format string, args ...any) *Error {
	err := refusal(http.StatusBadRequest, "InvalidParameter", format, args...)
	err.Target = target
	return err
}

func missingParameter(name string) *Error {
	return invalidParameter(name, "Required parameter '%s' is missing (null).", name)
}

func entityNotFound(target string) *Error {
	return &Error{
		Status:  http.StatusNotFound,
		Code:    "NotFound",
		Message: "The entity was not found in this Azure location.",
		Target:  target,
	}
}

func invalidContent(format string, args ...any) *Error {
	return gatewayError(http.StatusBadRequest, "InvalidRequestContent",
		"The request content was invalid: "+format, args...)
}

func notAllowed(format string, args ...any) *Error {
	return refusal(http.StatusConflict, "OperationNotAllowed", format, args...)
}

func unwrapped(err *Error) *Error {
	err.Unwrapped = true
	return err
}

func alreadyExists(a address) *Error {
	return refusal(http.StatusPreconditionFailed, "PreconditionFailed",
		"%s exists already and hence cannot be created again.", a.name)
}

func unsupported(method string, a address) *Error {
	return gatewayError(http.StatusMethodNotAllowed, "UnsupportedOperation",
		"The simulator does not model %s on %s.", method, a.id)
}

func groupNotFound(a address) *Error {
	return gatewayError(http.StatusNotFound, "ResourceGroupNotFound",
		"Resource group '%s' could not be found.", a.group)
}

func resourceNotFound(a address) *Error {
	return gatewayError(http.StatusNotFound, "ResourceNotFound",
		"The Resource '%s' under resource group '%s' was not found. "+
			"For more details please go to https://aka.ms/ARMResourceNotFoundFix", a.local(), a.group)
}

func parentNotFound(_, parent address) *Error {
	return gatewayError(http.StatusNotFound, "ParentResourceNotFound",
		"Can not perform requested operation on nested resource. Parent resource '%s' not found.", parent.name)
}

func notFound(a address) *Error {
	err := networkError("NotFound", "Resource %s not found.", a.id)
	err.Status = http.StatusNotFound
	return err
}

// firstRefusal returns the first error that is not nil, since Azure reports only one.
func firstRefusal(errs ...*Error) *Error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
