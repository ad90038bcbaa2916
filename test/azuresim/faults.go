package azuresim

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Match selects requests. Every field that is set must fit; the zero value fits every request to Resource Manager.
// A poll counts as a GET of the resource that its operation is about.
type Match struct {
	Scope    string // a subscription ID, or an ID and all under it
	ID       string // exactly this resource
	Name     string // the last segment of the ID
	Type     Type
	Method   string
	Action   string // of a POST
	ClientID string

	Writes    bool // see [Request.IsWrite]
	OnlyPolls bool
	NoPolls   bool

	// If is asked last. The simulator is locked meanwhile, so it must not call the simulator.
	If func(Request) bool

	// A fault lets the first Skip requests that fit go by, and then strikes Times times, or until it is lifted if
	// Times is zero.
	Skip, Times int
}

func (m Match) fits(r Request) bool {
	same := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	return within(r.ID, m.Scope) && same(m.ID, r.ID) && same(m.Name, r.ID[strings.LastIndex(r.ID, "/")+1:]) &&
		same(string(m.Type), string(r.Type)) && (r.Type != Tokens || m.Type == Tokens) &&
		same(m.Method, r.Method) && same(m.Action, r.Action) && same(m.ClientID, r.ClientID) &&
		(!m.Writes || r.IsWrite()) && (!m.OnlyPolls || r.Poll) && (!m.NoPolls || !r.Poll) &&
		(m.If == nil || m.If(r))
}

// stage is the point in a request's life at which a fault strikes.
type stage int

const (
	beforeRequest stage = iota
	onHang
	onArrival
	onOperationHold
	onOperationDelay
	onOperationFailure
	onPoll
	onCreation
	onNewInstance
	onReply
	afterRequest
)

// Fault is an injected fault or hook. Of several of one kind that fit a request the oldest strikes; all hooks run.
type Fault struct {
	simulator *Simulator
	match     Match
	stage     stage
	seen      int
	hits      int
	lifted    bool

	err      *Error // nil at onArrival and onReply: the connection is lost
	body     []byte // answered with 200 in place of err
	duration time.Duration
	until    time.Time
	hook     func(Request)
	// ended is closed when a Hang is lifted.
	ended chan struct{}
}

// Lift ends the fault and releases the operations that it holds. It may be called more than once.
func (f *Fault) Lift() {
	s := f.simulator
	defer s.enter()()
	f.lift()
	s.faults = slices.DeleteFunc(s.faults, func(other *Fault) bool { return other == f })
}

func (f *Fault) lift() {
	if f.ended != nil && !f.lifted {
		close(f.ended)
	}
	f.lifted = true
}

// Hits is how many times the fault has struck.
func (f *Fault) Hits() int {
	defer f.simulator.enter()()
	return f.hits
}

// Refuse answers with an error, and the request has no effect.
func (s *Simulator) Refuse(m Match, err Error) *Fault {
	return s.inject(&Fault{match: m, stage: onArrival, err: &err})
}

// Throttle refuses with [Throttled] from the first request that fits until d has passed, each time naming what is left.
// Hits beyond the first are requests that came too early.
func (s *Simulator) Throttle(m Match, d time.Duration) *Fault {
	return s.inject(&Fault{match: m, stage: onArrival, duration: d, err: new(Throttled(d))})
}

// Garble answers 200 with this body, as a broken gateway or proxy might, and the request has no effect.
func (s *Simulator) Garble(m Match, body string) *Fault {
	return s.inject(&Fault{match: m, stage: onArrival, body: append([]byte{}, body...)})
}

// DropRequests breaks the connection before the request has any effect.
func (s *Simulator) DropRequests(m Match) *Fault {
	return s.inject(&Fault{match: m, stage: onArrival})
}

// Hang leaves requests without an answer. One whose client gives up has no effect; the others go on when the
// fault is lifted.
func (s *Simulator) Hang(m Match) *Fault {
	return s.inject(&Fault{match: m, stage: onHang, ended: make(chan struct{})})
}

// hang reports whether the client has given up on a request that a Hang has struck.
func (s *Simulator) hang(ctx context.Context, r Request) (abandoned bool) {
	leave := s.enter()
	f := s.strike(onHang, r)
	leave()
	if f == nil {
		return false
	}
	select {
	case <-f.ended:
		return false
	case <-ctx.Done():
		return true
	}
}

// LoseReplies breaks the connection after the request has taken effect.
func (s *Simulator) LoseReplies(m Match) *Fault {
	return s.inject(&Fault{match: m, stage: onReply})
}

// ReplaceReplies answers with an error, such as [GatewayTimeout], after the request has taken effect.
func (s *Simulator) ReplaceReplies(m Match, err Error) *Fault {
	return s.inject(&Fault{match: m, stage: onReply, err: &err})
}

// FailOperations accepts a write and fails its operation, which leaves the resource Failed. Like Hold and Delay, it
// passes over writes that Azure carries out at once, such as the PUT of a group.
func (s *Simulator) FailOperations(m Match, err Error) *Fault {
	return s.inject(&Fault{match: m, stage: onOperationFailure, err: &err})
}

// FailNewInstances fails the creation of instances, and with it the operation that asked for them. Each instance counts
// as a PUT of its scale set. With [ExtensionFailed] the instance runs, though it has not booted; otherwise it
// has no power.
func (s *Simulator) FailNewInstances(m Match, err Error) *Fault {
	return s.inject(&Fault{match: m, stage: onNewInstance, err: &err})
}

// Hold keeps the operations that are started from now on running until the fault is lifted.
func (s *Simulator) Hold(m Match) *Fault {
	return s.inject(&Fault{match: m, stage: onOperationHold})
}

// Delay makes the operations that are started from now on take d.
func (s *Simulator) Delay(m Match, d time.Duration) *Fault {
	return s.inject(&Fault{match: m, stage: onOperationDelay, duration: d})
}

// Lag hides the groups and top-level resources that are created from now on from reads and lists, each for d.
func (s *Simulator) Lag(m Match, d time.Duration) *Fault {
	return s.inject(&Fault{match: m, stage: onCreation, duration: d})
}

// ExpirePolls answers the polling URLs of operations, running or not, with 404. The operations go on.
func (s *Simulator) ExpirePolls(m Match) *Fault {
	m.OnlyPolls = true
	m.Method = ""
	m.Writes = false
	return s.Refuse(m, *operationNotFound())
}

// Before calls hook when a request has arrived and before anything is made of it. The hook may block and may use the
// simulator; a fault that it injects applies to this request too.
func (s *Simulator) Before(m Match, hook func(Request)) *Fault {
	return s.inject(&Fault{match: m, stage: beforeRequest, hook: hook})
}

// After calls hook when a request has been dealt with and logged, before the reply is sent. The hook may block and may
// use the simulator. In process, a request whose context the hook cancels gets no reply.
func (s *Simulator) After(m Match, hook func(Request)) *Fault {
	return s.inject(&Fault{match: m, stage: afterRequest, hook: hook})
}

// LiftFaults lifts every fault and hook whose Scope or ID lies in a scope.
func (s *Simulator) LiftFaults(scope string) {
	defer s.enter()()
	s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool {
		if strings.EqualFold(f.match.Scope, scope) || within(f.match.Scope, scope) || within(f.match.ID, scope) {
			f.lift()
		}
		return f.lifted
	})
}

func (s *Simulator) inject(f *Fault) *Fault {
	defer s.enter()()
	f.simulator = s
	s.faults = append(s.faults, f)
	return f
}

func (f *Fault) strikes(at stage, r Request) bool {
	spent := f.match.Times > 0 && f.hits >= f.match.Times || !f.until.IsZero() && !f.simulator.now.Before(f.until)
	if f.stage != at || spent || !f.match.fits(r) {
		return false
	}
	f.seen++
	if f.seen <= f.match.Skip {
		return false
	}
	f.hits++
	return true
}

func (s *Simulator) strike(at stage, r Request) *Fault {
	for _, f := range s.faults {
		if f.strikes(at, r) {
			return f
		}
	}
	return nil
}

func (s *Simulator) runHooks(at stage, r Request) {
	var hooks []func(Request)
	leave := s.enter()
	for _, f := range s.faults {
		if f.strikes(at, r) {
			hooks = append(hooks, f.hook)
		}
	}
	leave()
	for _, hook := range hooks {
		hook(r)
	}
}

// withFaults is the reply to a request that handle would otherwise deal with. It is nil if the connection is lost.
func (s *Simulator) withFaults(r Request, handle func() *reply) *reply {
	fault := s.strike(onArrival, r)
	if fault == nil {
		answer := handle()
		fault = s.strike(onReply, r)
		if fault == nil {
			return answer
		}
	}
	if fault.body != nil {
		return newReply(http.StatusOK, fault.body)
	}
	err := fault.err
	if err == nil {
		return nil
	}
	if fault.duration > 0 {
		if fault.until.IsZero() {
			fault.until = s.now.Add(fault.duration)
		}
		err = new(Throttled(fault.until.Sub(s.now)))
	}
	err = err.about(r)
	if err.Status == 0 {
		err.Status = http.StatusConflict
	}
	return err.reply()
}
