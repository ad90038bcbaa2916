package azuresim

import (
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// provider is what the types of one resource provider have in common.
type provider struct {
	// oneWriter: a top-level resource and its children share one etag and take one write at a time.
	oneWriter bool
	// timedOperations: a status has name, startTime and endTime.
	timedOperations bool
	// pollStatus and pollRetryAfter come with the status of an operation in progress.
	pollStatus, pollRetryAfter int
	// statusPath and resultPath are the collections of the Azure-AsyncOperation and Location URLs.
	statusPath, resultPath string

	missingParent    func(a, parent address) *Error
	missingReference func(from *resource, target string) *Error
	staleETag        func(a address, sent, current string) *Error
	exists           func(a address) *Error
	busy             func(s *Simulator, r *resource, running *operation, method string) *Error
	canceled         Error
}

var resourceManager = &provider{
	pollStatus: http.StatusOK, pollRetryAfter: 15, resultPath: "operationresults",
	missingParent: parentNotFound,
	canceled:      Error{Code: "Canceled", Message: "The operation was canceled."},
}

var network = &provider{
	oneWriter: true, pollStatus: http.StatusOK, pollRetryAfter: 10,
	statusPath: "operations", resultPath: "operationResults",
	missingParent: func(_, parent address) *Error { return resourceNotFound(parent) },
	missingReference: func(from *resource, target string) *Error {
		return networkError("InvalidResourceReference",
			"Resource %s referenced by resource %s was not found. Please make "+
				"sure that the referenced resource exists, and that both resources are in the same region.",
			target, from.owner())
	},
	staleETag: func(a address, sent, current string) *Error {
		err := refusal(http.StatusPreconditionFailed, "PreconditionFailed", "Precondition failed.")
		return err.withDetail("PreconditionFailedEtagMismatch",
			"Etag provided in if-match header %s does not match etag %s of resource %s in NRP data store.",
			sent, current, a.id)
	},
	exists: alreadyExists,
	busy: func(s *Simulator, r *resource, running *operation, _ string) *Error {
		switch variants := s.options.Variants; {
		case variants.Supersede && running.resource == r && !running.deletes:
			return nil
		case variants.BusyConflicts:
			return new(AnotherOperationInProgress())
		}
		return new(Busy(s.scaled(12)))
	},
	canceled: *refusal(0, "Canceled",
		"Operation was canceled.").withDetail("CanceledAndSupersededDueToAnotherOperation",
		"The operation was canceled and superseded by another operation."),
}

var privateDNS = &provider{
	pollStatus: http.StatusAccepted, pollRetryAfter: 30,
	statusPath: "privateDnsOperationStatuses", resultPath: "privateDnsOperationResults",
	missingParent: parentNotFound,
	missingReference: func(_ *resource, target string) *Error {
		return refusal(http.StatusBadRequest, "BadRequest", "Virtual network resource not found for '%s'.", target)
	},
	staleETag: func(a address, _, _ string) *Error {
		return unwrapped(refusal(http.StatusPreconditionFailed, "PreconditionFailed",
			"%s has been modified (etag mismatch).", a.name))
	},
	exists: func(a address) *Error { return unwrapped(alreadyExists(a)) },
	busy: func(_ *Simulator, r *resource, _ *operation, _ string) *Error {
		return refusal(http.StatusConflict, "Conflict",
			"Another operation is pending for requested object '%s'.", r.name)
	},
	canceled: resourceManager.canceled,
}

var compute = &provider{
	timedOperations: true, pollStatus: http.StatusOK, pollRetryAfter: 30,
	statusPath: "operations", resultPath: "operationResults",
	missingParent: parentNotFound,
	missingReference: func(from *resource, target string) *Error {
		if from.typ == ScaleSets {
			return network.missingReference(from, target)
		}
		return notFound(address{id: target})
	},
	staleETag: func(_ address, sent, current string) *Error {
		return refusal(http.StatusPreconditionFailed, "PreconditionFailed",
			"Etag provided in if-match header %s does not match etag %s of resource.", sent, current)
	},
	exists: alreadyExists,
	busy: func(_ *Simulator, r *resource, running *operation, method string) *Error {
		if running.deletes {
			return notAllowed("Operation '%s' is not allowed on '%s' since it is marked for deletion.", method, r.name)
		}
		return nil
	},
	canceled: Error{
		Code: "OperationPreempted", Message: "Operation execution has been preempted by a more recent operation.",
	},
}

var containerService = &provider{
	oneWriter: true, timedOperations: true, pollStatus: http.StatusOK,
	statusPath: "operations", resultPath: "operationresults",
	missingParent: parentNotFound,
	staleETag: func(a address, _, _ string) *Error {
		return unwrapped(refusal(http.StatusPreconditionFailed, "PreconditionFailed",
			"The etag given for %s is not its current one.", a.name))
	},
	exists: func(a address) *Error { return unwrapped(alreadyExists(a)) },
	busy: func(s *Simulator, r *resource, running *operation, method string) *Error {
		switch variants := s.options.Variants; {
		case r.typ == ManagedClusters && method == http.MethodDelete && !variants.BusyClustersRefuseDeletion:
			return nil
		case variants.BusyClustersMismatchETags && !running.deletes:
			return unwrapped(refusal(http.StatusConflict, "EtagMismatch",
				"Operation is not allowed: Another operation is in progress."))
		}
		return clusterBusy(running)
	},
	canceled: resourceManager.canceled,
}

func clusterBusy(running *operation) *Error {
	verb := "update"
	subject := "managed cluster"
	if running.deletes {
		verb = "delete"
	} else if running.resource.state == stateCreating {
		verb = "create"
	}
	if running.resource.typ == AgentPools {
		subject = "node pool"
	}
	return unwrapped(notAllowed(
		"Operation is not allowed because there's an in progress %s %s operation (operation ID: %s) on %s started "+
			"on UTC %s. Please wait for it to finish before starting a new operation.",
		verb, subject, running.id, running.resource.name, running.started.UTC().Format(time.RFC3339)))
}

// aksAttachments serves fleets, cluster extensions and maintenance configurations.
var aksAttachments = &provider{
	timedOperations: true, pollStatus: http.StatusOK,
	statusPath: "operations", resultPath: "operationresults",
	missingParent: parentNotFound,
	busy:          privateDNS.busy,
	canceled:      resourceManager.canceled,
}

// monitor serves workspaces, diagnostic settings and data collection.
var monitor = &provider{
	timedOperations: true, pollStatus: http.StatusOK,
	statusPath: "operationstatuses", resultPath: "operationresults",
	missingParent: parentNotFound,
	staleETag:     containerService.staleETag,
	exists:        alreadyExists,
	busy:          privateDNS.busy,
	canceled:      resourceManager.canceled,
}

var containerRegistry = &provider{
	pollStatus: http.StatusOK, pollRetryAfter: 10, resultPath: "operationResults",
	missingParent: parentNotFound,
	busy:          privateDNS.busy,
	canceled:      resourceManager.canceled,
}

// protocol is how a type answers writes. An answer without a status means that the type takes no such request.
type protocol struct {
	create, update, remove answer
	// prompt: a PUT that need not take time has ended before it is answered.
	prompt bool
	// quiet: a PUT takes time only if its type or a fault says so, and otherwise leaves nothing to poll.
	quiet bool
	// opaque: a PUT is answered with {}, and a failed precondition only shows in the operation.
	opaque bool
}

// answer is the first reply to a write. With neither polling header the write is synchronous.
type answer struct {
	status          int
	state           string
	async, location bool
	retryAfter      int
}

func (a answer) polled() bool { return a.async || a.location }

func networkProtocol(putRetryAfter, deleteRetryAfter int) protocol {
	return protocol{
		create: answer{status: http.StatusCreated, state: stateUpdating, async: true, retryAfter: putRetryAfter},
		update: answer{status: http.StatusOK, state: stateUpdating, async: true, retryAfter: putRetryAfter},
		remove: polledDelete(deleteRetryAfter),
	}
}

func polledDelete(retryAfter int) answer {
	return answer{
		status:     http.StatusAccepted,
		state:      stateDeleting,
		async:      true,
		location:   true,
		retryAfter: retryAfter,
	}
}

func synchronous(created int) protocol {
	return protocol{
		create: answer{status: created},
		update: answer{status: http.StatusOK},
		remove: answer{status: http.StatusOK},
	}
}

// namesOf is the usual rule: a letter or digit first, one of those or an underscore last.
func namesOf(shortest, longest int) *regexp.Regexp {
	optional := "?"
	if shortest > 1 {
		optional = ""
	}
	return regexp.MustCompile(fmt.Sprintf(`^[a-zA-Z0-9]([\w.-]{0,%d}\w)%s$`, longest-2, optional))
}

var usualNames = namesOf(1, 80)

func networkETag(s *Simulator, r *resource, _ view) string {
	return `W/"` + s.root(r).stamp + `"`
}

// scaled is one of Azure's own Retry-After values under RetryAfterScale.
func (s *Simulator) scaled(seconds int) time.Duration {
	return time.Duration(float64(seconds) * s.options.RetryAfterScale * float64(time.Second))
}
