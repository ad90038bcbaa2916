package azuresim

import (
	"cmp"
	"net/http"
	"strings"
	"time"
)

func (s *Simulator) put(c *call, doc Resource) (*reply, *Error) {
	a := c.address
	t := s.types.of(c.address.typ)
	if t.protocol.update.status == 0 {
		return nil, unsupported(c.Method, a)
	}
	if err := s.checkParent(a); err != nil {
		return nil, err
	}
	existing := s.find(a.id)
	if err := s.checkNotBusy(c, t, existing); err != nil {
		return nil, err
	}
	if err := s.checkConditions(c, t, existing); err != nil {
		if t.protocol.opaque {
			return s.refuseLater(c, t, err), nil
		}
		return nil, err
	}

	w := &write{Simulator: s, by: byRequest, apiVersion: c.APIVersion, cloud: c.cloud, request: c.Request}
	if err := w.applyBody(a, doc); err != nil {
		return nil, err
	}
	w.commit()
	c.Applied = true

	first := t.protocol.update
	if existing == nil {
		first = t.protocol.create
		s.lagBehind(c, s.find(a.id))
	}
	return s.acknowledge(c, w, first), nil
}

// checkNotBusy refuses a write to a resource, or under a parent, that another operation is working on.
func (s *Simulator) checkNotBusy(c *call, t *resourceType, r *resource) *Error {
	holder := r
	parent := s.find(c.address.parent)
	if c.address.nested() && (t.provider.oneWriter || parent.state == stateDeleting) {
		holder = s.root(parent)
	}
	if holder == nil || holder.operation == nil || t.provider.busy == nil {
		return nil
	}
	if err := t.provider.busy(s, cmp.Or(r, &resource{address: c.address}), holder.operation, c.Method); err != nil {
		return err.about(c.Request)
	}
	return nil
}

func (s *Simulator) checkConditions(c *call, t *resourceType, r *resource) *Error {
	ofNetworkOrCompute := t.provider == network || t.provider == compute
	if c.IfNoneMatch == "*" && c.address.nested() && ofNetworkOrCompute && s.options.Variants.IfNoneMatchSeesParent {
		return t.provider.exists(c.address)
	}
	if t.etag == nil {
		return nil
	}
	current := ""
	if r != nil {
		current = s.etagOf(r, newest)
	}
	bare := func(etag string) string { return strings.Trim(strings.TrimPrefix(etag, "W/"), `"`) }
	if c.IfMatch != "" && (r == nil || c.IfMatch != "*" && bare(c.IfMatch) != bare(current)) {
		return t.provider.staleETag(c.address, c.IfMatch, current)
	}
	if c.IfNoneMatch == "*" && r != nil && (t.provider == privateDNS || !s.options.Variants.IgnoreIfNoneMatch) {
		return t.provider.exists(c.address)
	}
	return nil
}

// refuseLater accepts a write, changes nothing, and reports why in the operation.
func (s *Simulator) refuseLater(c *call, t *resourceType, err *Error) *reply {
	op := s.newOperation(c, &resource{address: c.address, kind: t})
	op.end(statusFailed, err, s.now)
	return s.announce(newReply(t.protocol.update.status, Resource{}), op, t.protocol.update)
}

func (s *Simulator) lagBehind(c *call, r *resource) {
	if r.nested() || !r.kind.tracked {
		return
	}
	lag := s.options.ReadLag
	if fault := s.strike(onCreation, c.Request); fault != nil {
		lag = fault.duration
	}
	r.readableAt = s.now.Add(lag)
	r.listedAt = s.now.Add(max(lag, s.options.ListLag))
}

// acknowledge starts the operation of an accepted write, if its type has one, and gives the first reply.
func (s *Simulator) acknowledge(c *call, w *write, first answer) *reply {
	r := w.stored[0].resource
	v := c.view()
	protocol := r.kind.protocol
	v.firstReply = true

	var op *operation
	if first.polled() {
		op, first = s.startPut(c, w, first)
	} else {
		w.succeed()
	}
	answer := newReply(first.status, s.render(r, v))
	if protocol.opaque {
		answer.body = Resource{}
	} else if etag := s.etagOf(r, v); etag != "" && r.kind.provider != network {
		answer.header.Set("ETag", etag)
	}
	if r.typ == UserAssignedIdentities && first.status == http.StatusCreated {
		answer.header.Set("Location", r.id) // relative, and not for polling
	}
	return s.announce(answer, op, first)
}

// startPut starts an operation, and takes out of the first reply what does not apply to this one.
func (s *Simulator) startPut(c *call, w *write, first answer) (*operation, answer) {
	r := w.stored[0].resource
	protocol := r.kind.protocol
	anything, beyondTags := w.changed()
	trivial := r.kind.provider == network && !beyondTags && s.stateOf(r) == stateSucceeded

	var usual time.Duration
	if _, set := s.options.Durations[r.typ]; !trivial && (set || !protocol.quiet) {
		usual = s.durationOf(r.typ)
	}
	op := s.newOperation(c, r)
	op.finish = func() *Error {
		w.succeed()
		if anything && r.kind.etag != nil && r.typ != ScaleSets && r.typ != ScaleSetVMs {
			s.touch(r)
		}
		return nil
	}
	for _, v := range w.stored {
		if v.resource == r || within(v.id, r.id) && !v.embedded() {
			op.affected = append(op.affected, v.resource)
		}
	}
	s.schedule(op, c, usual)
	s.start(op, first.state)
	w.carryOut(op)

	if (trivial || protocol.prompt) && op.failure == nil && op.over(s.now) {
		s.finish(op)
		first.retryAfter = 0
		first.async = !protocol.quiet
	}
	if r.typ == VirtualMachines && first.status == http.StatusOK && s.options.Variants.UnannouncedVMUpdates {
		first.async = false
	}
	return op, first
}

func (w *write) succeed() {
	for _, v := range w.stored {
		if v.kind.succeeded != nil && !v.gone {
			v.kind.succeeded(w.Simulator, v.resource)
		}
	}
}

// patch replaces the tags if it has any. Compute also merges the rest of the body into the resource.
func (s *Simulator) patch(c *call) (*reply, *Error) {
	r := s.find(c.address.id)
	if r == nil {
		return nil, firstRefusal(s.checkParent(c.address), s.missing(c.address))
	}
	if r.kind.merge != nil {
		doc := Resource{"tags": c.Body["tags"]}
		if r.kind.provider == compute {
			doc = c.Body
		}
		doc = doc.clone()
		doc.setDefault("location", r.doc["location"])
		return s.put(c, doc)
	}
	current := s.render(r, newest)
	if r.kind.provider != compute {
		current.Set("tags", c.Body["tags"])
		current.setDefault("tags", r.doc["tags"])
		return s.put(c, current)
	}
	doc := c.Body.clone()
	if doc["tags"] != nil {
		delete(current, "tags")
	}
	doc.fillFrom(current)
	return s.put(c, doc)
}
