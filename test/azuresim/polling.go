package azuresim

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// signature ends every polling URL and brings it to the length of Azure's, about 3,200 characters.
var (
	signatureParts = url.Values{
		"t": {"638696470779946512"}, "c": {strings.Repeat("MIIHhzCCBm-gAwIB", 160)},
		"s": {strings.Repeat("Zk3v_Qw8TnLp0aXy", 21)}, "h": {"4hV1bq0cS7kq9Jm2x8YtR5uE3wN6oZ_aLdFgHiPjKsM"},
	}
	signature = "&" + signatureParts.Encode()
)

func signed(query url.Values) bool {
	for name, values := range signatureParts {
		if !slices.Equal(query[name], values) {
			return false
		}
	}
	return true
}

// pollingURL is where an operation can be asked for, in the provider's collection of statuses or of results.
func (op *operation) pollingURL(collection string) string {
	r := op.resource
	base := "/subscriptions/" + r.subscription
	switch op.provider {
	case resourceManager:
	case privateDNS:
		base = r.groupID() + "/providers/" + r.typ.namespace()
	default:
		base += "/providers/" + r.typ.namespace() + "/locations/" + cmp.Or(op.location, defaultLocation)
	}
	return "https://" + op.host + base + "/" + collection + "/" + op.id + "?api-version=" + op.apiVersion + signature
}

// announce adds the headers that lead to an operation.
func (s *Simulator) announce(r *reply, op *operation, first answer) *reply {
	if first.async {
		r.header.Set("Azure-AsyncOperation", op.pollingURL(op.provider.statusPath))
	}
	if first.location {
		r.header.Set("Location", op.pollingURL(op.provider.resultPath))
	}
	if first.polled() && first.retryAfter > 0 {
		r.retryAfter(s.scaled(first.retryAfter))
	}
	return r
}

func isPollingURL(a address) bool {
	return a.name != "" && strings.Contains(key(a.typ.leaf()), "operation")
}

func operationNotFound() *Error {
	return refusal(http.StatusNotFound, "NotFound", "The operation was not found.")
}

// StickPolls lets the polling URLs of operations say InProgress whatever has become of them. The operations go on.
func (s *Simulator) StickPolls(m Match) *Fault {
	return s.inject(&Fault{match: m, stage: onPoll})
}

func (s *Simulator) poll(c *call) (*reply, *Error) {
	op := c.polled
	if op == nil {
		return nil, operationNotFound()
	}
	if s.strike(onPoll, c.Request) != nil {
		stuck := *op
		stuck.status = statusInProgress
		op = &stuck
	}
	if strings.EqualFold(c.address.typ.leaf(), op.provider.statusPath) {
		return s.pollStatus(op), nil
	}
	return s.pollResult(c, op)
}

// pollStatus answers an Azure-AsyncOperation URL, where a failure too is 200.
func (s *Simulator) pollStatus(op *operation) *reply {
	p := op.provider
	running := op.status == statusInProgress
	body := Resource{"status": op.status}
	if p.timedOperations {
		body["name"] = op.id
		body["startTime"] = timestamp(op.started)
		if !running {
			body["endTime"] = timestamp(op.ended)
		}
	}
	if op.remark != nil {
		body["error"] = op.remark.document()
	}
	if !running {
		if op.failure != nil {
			body["error"] = op.failure.document()
		}
		return newReply(http.StatusOK, body)
	}
	if len(op.progress) > 0 {
		body["status"] = op.progress[0]
		op.progress = op.progress[min(1, len(op.progress)-1):]
	}
	r := s.pending(op, p.pollStatus, body)
	if p.pollStatus == http.StatusAccepted {
		s.announce(r, op, answer{async: true, location: true})
	}
	return r
}

// pending is an answer about an operation in progress.
func (s *Simulator) pending(op *operation, status int, body any) *reply {
	r := newReply(status, body)
	if seconds := op.provider.pollRetryAfter; seconds > 0 {
		r.retryAfter(s.scaled(seconds))
	}
	return r
}

// pollResult answers a Location URL.
func (s *Simulator) pollResult(c *call, op *operation) (*reply, *Error) {
	switch {
	case op.status == statusInProgress:
		return s.pending(op, http.StatusAccepted, nil), nil
	case op.failure != nil:
		failure := *op.failure
		if failure.Status == 0 {
			failure.Status = http.StatusConflict
		}
		return nil, &failure
	case op.deletes || op.bodiless || op.resource.gone:
		return newReply(http.StatusOK, nil), nil
	case op.provider == resourceManager:
		return newReply(http.StatusOK, tagsDocument(op.resource)), nil
	}
	return newReply(http.StatusOK, s.render(op.resource, c.view())), nil
}
