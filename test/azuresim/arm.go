package azuresim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

var (
	apiVersionPattern = regexp.MustCompile(`^20\d\d-\d\d-\d\d(-preview)?$`)
	guidPattern       = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// call is a request to Resource Manager while it is being dealt with.
type call struct {
	Request
	address address
	cloud   Cloud
	polled  *operation
	// rejected is set if Resource Manager refuses the request before any provider sees it.
	rejected *Error
}

func (s *Simulator) serveResourceManager(cloud Cloud, request *http.Request, body []byte) *reply {
	c := s.receive(cloud, request, body)
	s.runHooks(beforeRequest, c.Request)
	if s.hang(request.Context(), c.Request) {
		return nil
	}
	answer := s.answer(c)
	s.runHooks(afterRequest, c.Request)
	return answer
}

func (s *Simulator) receive(cloud Cloud, request *http.Request, body []byte) *call {
	query := request.URL.Query()
	c := &call{cloud: cloud, Request: Request{
		Host:        cloud.ResourceManager,
		Method:      request.Method,
		ID:          request.URL.Path,
		APIVersion:  query.Get("api-version"),
		Query:       query,
		IfMatch:     request.Header.Get("If-Match"),
		IfNoneMatch: request.Header.Get("If-None-Match"),
		UserAgent:   request.UserAgent(),
	}}
	malformed := c.parse(request, body)

	defer s.enter()()
	c.Time = s.now
	c.Type = s.types.of(c.address.typ).name
	c.CorrelationID = cmp.Or(request.Header.Get("X-Ms-Correlation-Request-Id"), s.newGUID())
	c.ClientID, c.rejected = s.authenticate(request.Header.Get("Authorization"), cloud, c.address.subscription)
	c.rejected = firstRefusal(c.rejected, malformed)
	c.Poll = c.Method == http.MethodGet && isPollingURL(c.address)
	if c.Poll {
		c.Query = nil
		if op := s.operations[c.address.name]; op != nil && signed(query) {
			c.polled = op
			c.ID = op.resource.id
			c.Type = op.resource.typ
		}
	}
	return c
}

func (c *call) parse(request *http.Request, body []byte) *Error {
	var ok bool
	c.address, ok = parseAddress(c.ID)
	if target, named := parseAddress(c.address.parent); c.Method == http.MethodPost && c.address.name == "" && named {
		c.Action = c.address.typ.leaf()
		c.ID = target.id
		c.address = target
	}
	switch {
	case !ok || strings.Contains(key(request.URL.RawPath), "%2f"):
		return gatewayError(http.StatusBadRequest, "InvalidRequestUri",
			"The request URI '%s' is not valid.", request.URL.EscapedPath())
	case c.APIVersion == "":
		return gatewayError(http.StatusBadRequest, "MissingApiVersionParameter",
			"The api-version query parameter (?api-version=) is required for all requests.")
	case !apiVersionPattern.MatchString(c.APIVersion):
		return gatewayError(http.StatusBadRequest, "InvalidApiVersionParameter", "The api-version '%s' is invalid.",
			c.APIVersion)
	case len(body) > maxBody:
		return gatewayError(http.StatusRequestEntityTooLarge, "RequestEntityTooLarge",
			"The request content size exceeds the maximum size of 4 MB.")
	case c.Method != http.MethodPut && c.Method != http.MethodPatch &&
		(c.Method != http.MethodPost || !c.IsWrite() || len(body) == 0):
		return nil
	case !strings.HasPrefix(request.Header.Get("Content-Type"), "application/json"):
		return gatewayError(http.StatusUnsupportedMediaType, "UnsupportedMediaType",
			"Only 'application/json' is supported.")
	case json.Unmarshal(body, &c.Body) != nil || c.Body == nil:
		return invalidContent("it is not a JSON object.")
	}
	return nil
}

func (s *Simulator) answer(c *call) *reply {
	defer s.enter()()
	c.Time = s.now
	var answer *reply
	if c.rejected != nil {
		answer = c.rejected.reply()
		if answer.status == http.StatusUnauthorized {
			answer.header.Set("WWW-Authenticate",
				`Bearer authorization_uri="https://`+c.cloud.Authority+`/", error="invalid_token"`)
		}
	} else {
		answer = s.withFaults(c.Request, func() *reply { return s.withRateLimits(c, s.route) })
	}
	if answer != nil {
		c.Status = answer.status
		c.Code = answer.code
		answer.header.Set("X-Ms-Correlation-Request-Id", c.CorrelationID)
		answer.header.Set("X-Ms-Request-Id", s.newGUID())
	}
	s.journal.requests = append(s.journal.requests, c.Request)
	if s.options.Observe != nil {
		s.options.Observe(c.Request)
	}
	return answer
}

func (s *Simulator) route(c *call) (*reply, *Error) {
	a := c.address
	reads := c.Method == http.MethodGet
	if c.Poll {
		return s.poll(c)
	}
	if err := firstRefusal(s.checkGroup(c), s.checkInstanceAddress(c)); err != nil {
		return nil, err
	}
	switch {
	case a.typ.is(Tags) && a.name == "default":
		return s.serveTags(c)
	case reads && a.typ.is(SKUs):
		return s.listSKUs(c)
	case reads && (a.typ.is(VirtualMachines+"/instanceView") || a.typ.is(ScaleSetVMs+"/instanceView")):
		return s.getInstanceView(c)
	case reads && a.typ.is(ScaleSets+"/instanceView"):
		return s.getScaleSetView(c)
	case reads && a.typ.is(AvailabilityStatuses) && a.name == "current":
		return s.getHealth(c)
	case reads && a.typ.is(AllRecords) && a.name == "":
		return s.listRecordSets(c)
	case reads && a.typ.is(Permissions) && a.name == "":
		return s.listPermissions(c)
	case reads && a.name == "":
		return s.list(c)
	case reads:
		return s.get(c)
	case a.name == "":
	case c.Method == http.MethodPut:
		return s.put(c, c.Body.clone())
	case c.Method == http.MethodPatch:
		return s.patch(c)
	case c.Method == http.MethodDelete:
		return s.delete(c)
	case c.Method == http.MethodPost:
		return s.post(c)
	}
	return nil, unsupported(c.Method, a)
}

func (s *Simulator) post(c *call) (*reply, *Error) {
	act := s.types.of(c.address.typ).actions[key(c.Action)]
	if act == nil {
		return nil, unsupported(c.Method+" "+c.Action, c.address)
	}
	r, err := s.readable(c.address)
	if err != nil {
		return nil, err
	}
	return act(s, c, r)
}

// checkGroup refuses any request under a missing group, and writes under one that is being deleted.
func (s *Simulator) checkGroup(c *call) *Error {
	a := c.address
	if a.group == "" {
		return nil
	}
	group := s.find(a.groupID())
	itself := a.typ.is(ResourceGroups)
	switch {
	case group == nil && !itself:
		return groupNotFound(a)
	case group != nil && group.state == stateDeleting && c.IsWrite() && (!itself || c.Method != http.MethodDelete):
		return gatewayError(http.StatusConflict, "ResourceGroupBeingDeleted",
			"The resource group '%s' is in deprovisioning state and cannot perform this operation.", a.group)
	}
	return nil
}

// checkParent refuses a request for the child of a resource that is missing.
func (s *Simulator) checkParent(a address) *Error {
	parent, ok := parseAddress(a.parent)
	if !ok || s.find(a.parent) != nil {
		return nil
	}
	if a.nested() {
		return s.types.of(a.typ).provider.missingParent(a, parent)
	}
	if s.types.models(parent.typ) {
		return s.missing(parent)
	}
	return nil
}

// missing is the 404 for an address that holds nothing.
func (s *Simulator) missing(a address) *Error {
	switch t := s.types.of(a.typ); {
	// Resource Manager is late to learn of it, so Compute answers.
	case t.name == Disks && s.journal.deleted[key(a.id)] > 0:
		return refusal(http.StatusNotFound, "NotFound", "Disk %s is not found.", a.name)
	case t.missing != nil:
		return t.missing(a)
	case a.nested() || a.group == "" || a.parent == "":
		return notFound(a)
	}
	return resourceNotFound(a)
}
