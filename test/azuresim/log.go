package azuresim

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Request is a request to Resource Manager and, once it is answered, what came of it. Its maps are shared: read only.
type Request struct {
	Time   time.Time
	Host   string
	Method string
	// Action is the last segment of the path of a POST, such as "delete" or "listClusterAdminCredential".
	Action string
	// ID is the path as it was sent, less the action. For a poll it is the ID of the resource that the
	// operation is about.
	ID         string
	Type       Type
	APIVersion string
	Query      url.Values // nil for a poll
	Body       Resource
	Poll       bool

	IfMatch, IfNoneMatch string
	ClientID             string // of the token; "" if it is not valid
	UserAgent            string
	CorrelationID        string

	Status int    // 0 if the connection was lost
	Code   string // of the error, if the answer is one
	// Applied tells that a write was accepted and found something to act on, whatever became of the reply.
	Applied bool
}

// IsWrite tells whether the method is PUT, PATCH or DELETE, or POST with an action that does not just list something.
func (r Request) IsWrite() bool {
	if r.Action != "" {
		return !strings.HasPrefix(key(r.Action), "list") && key(r.Action) != "sharedkeys"
	}
	return r.Method == http.MethodPut || r.Method == http.MethodPatch || r.Method == http.MethodDelete
}

func (r Request) String() string {
	method := strings.TrimSpace(r.Method + " " + r.Action)
	if r.Poll {
		method = "POLL"
	}
	if r.Code != "" {
		return fmt.Sprintf("%s %s: %d %s", method, r.ID, r.Status, r.Code)
	}
	return fmt.Sprintf("%s %s: %d", method, r.ID, r.Status)
}

// GomegaString keeps failure messages to a line for each request, and bodies out of them.
func (r Request) GomegaString() string {
	return r.String()
}

// Log is requests in the order in which they were dealt with.
type Log []Request

// Matching is the requests that fit. Skip and Times play no part.
func (l Log) Matching(m Match) Log {
	var found Log
	for _, r := range l {
		if m.fits(r) {
			found = append(found, r)
		}
	}
	return found
}

// IDs is the ID of each request.
func (l Log) IDs() []string {
	ids := make([]string, len(l))
	for i, r := range l {
		ids[i] = r.ID
	}
	return ids
}

type journal struct {
	requests         Log
	signIns          []SignIn
	refusedHosts     []string
	created, deleted map[string]int
}

// Requests is every request in a scope, refused ones included.
func (s *Simulator) Requests(scope string) Log {
	defer s.enter()()
	return s.journal.requests.Matching(Match{Scope: scope})
}

// Writes is every write in a scope, refused ones included.
func (s *Simulator) Writes(scope string) Log {
	defer s.enter()()
	return s.journal.requests.Matching(Match{Scope: scope, Writes: true})
}

// ForgetRequests drops a scope's requests from the log. Created and Deleted keep counting.
func (s *Simulator) ForgetRequests(scope string) {
	defer s.enter()()
	s.journal.requests = slices.DeleteFunc(s.journal.requests, func(r Request) bool { return within(r.ID, scope) })
}

// Created is how many times requests have brought a resource into being, also indirectly, as a VM's PUT does its disks.
func (s *Simulator) Created(id string) int {
	defer s.enter()()
	return s.journal.created[key(id)]
}

// Deleted is how many times requests have made a resource go, also with its parent or group.
func (s *Simulator) Deleted(id string) int {
	defer s.enter()()
	return s.journal.deleted[key(id)]
}

// RefusedHosts is the hosts, other than Azure's, that clients tried to reach through the simulator.
func (s *Simulator) RefusedHosts() []string {
	defer s.enter()()
	return slices.Clone(s.journal.refusedHosts)
}

func (s *Simulator) noteRefusedHost(host string) {
	defer s.enter()()
	if !slices.Contains(s.journal.refusedHosts, host) {
		s.journal.refusedHosts = append(s.journal.refusedHosts, host)
	}
}
