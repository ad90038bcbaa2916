package azuresim

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// view is what a reader asked for.
type view struct {
	apiVersion   string
	instanceView bool
	firstReply   bool // to the PUT itself
}

// newest is the view that a test gets.
var newest = view{apiVersion: "9999"}

func (c *call) view() view {
	return view{apiVersion: c.APIVersion, instanceView: strings.EqualFold(c.Query.Get("$expand"), "instanceView")}
}

// render is a resource as a reader gets it.
func (s *Simulator) render(r *resource, v view) Resource {
	t := r.kind
	doc := r.doc.clone()
	doc["id"] = r.id
	doc["name"] = r.name
	doc["type"] = string(r.typ)
	doc.setDefault("properties", Resource{})
	properties := doc.object("properties")
	if !t.stateless {
		properties["provisioningState"] = s.stateOf(r)
	}
	if etag := s.etagOf(r, v); etag != "" {
		doc["etag"] = etag
	}
	for _, child := range t.inlineTypes {
		list := []any{}
		for _, each := range s.childrenOf(r.id, child.name) {
			list = append(list, map[string]any(s.render(each, v)))
		}
		properties[child.inline] = list
	}
	s.renderReferences(r, doc)
	if t.render != nil {
		t.render(s, r, doc, v)
	}
	return doc
}

// stateOf shows a Network resource as Updating while one of its children is written, and instances and agent pools as
// Deleting along with what they belong to.
func (s *Simulator) stateOf(r *resource) string {
	if r.kind.provider == network && r.operation != nil && r.operation.resource != r {
		return stateUpdating
	}
	owner := s.scaleSetOf(r)
	if r.typ == AgentPools {
		owner = s.find(r.parent)
	}
	if owner != nil && owner.state == stateDeleting {
		return stateDeleting
	}
	return r.state
}

func (s *Simulator) etagOf(r *resource, v view) string {
	if r.kind.etag == nil {
		return ""
	}
	return r.kind.etag(s, r, v)
}

// readable is the resource at an address, unless it is missing or reads have not caught up with it.
func (s *Simulator) readable(a address) (*resource, *Error) {
	if err := s.checkParent(a); err != nil {
		return nil, err
	}
	r := s.find(a.id)
	if r == nil || s.now.Before(r.readableAt) {
		return nil, s.missing(a)
	}
	return r, nil
}

func (s *Simulator) get(c *call) (*reply, *Error) {
	r, err := s.readable(c.address)
	if err != nil {
		return nil, err
	}
	answer := newReply(http.StatusOK, s.render(r, c.view()))
	if etag := s.etagOf(r, c.view()); etag != "" {
		answer.header.Set("ETag", etag)
	}
	return answer, nil
}

func (s *Simulator) list(c *call) (*reply, *Error) {
	a := c.address
	generic := c.address.typ.is(Resources)
	if !generic && !s.types.models(a.typ) {
		return nil, unsupported(c.Method, a)
	}
	if err := s.checkParent(a); err != nil {
		return nil, err
	}
	if set := s.find(a.parent); a.typ.is(ScaleSetVMs) && flexible(set) {
		return s.listFlexibleInstances(c, set)
	}
	wanted, err := parseFilter(c.Query.Get("$filter"))
	if err != nil {
		return nil, err
	}
	statusOnly := a.typ.is(VirtualMachines) && a.group == "" && strings.EqualFold(c.Query.Get("statusOnly"), "true")
	found := slices.DeleteFunc(s.inScope(a.parent), func(r *resource) bool {
		if generic {
			return !r.kind.tracked || r.typ == ResourceGroups || s.now.Before(r.listedAt) || !wanted(r)
		}
		return !r.typ.is(a.typ) || s.now.Before(r.readableAt) || !wanted(r)
	})
	// The API's reference demands a filter. The one recording without, which succeeded, is of a group with no VM.
	if a.typ.is(VirtualMachines) && len(found) > 0 && c.view().instanceView && c.Query.Get("$filter") == "" {
		return nil, invalidParameter("$expand", "$expand=instanceView can only be specified with a valid $filter.")
	}
	return s.listed(c, found, func(r *resource) Resource {
		if generic {
			return s.summary(r, c)
		}
		if statusOnly {
			return s.statusOf(r)
		}
		return s.render(r, c.view())
	}), nil
}

// listed answers with the page that a request asks for, of a list that is sorted by ID.
func (s *Simulator) listed(c *call, all []*resource, render func(*resource) Resource) *reply {
	size, ofScaleSet := 100, strings.Contains(key(c.Query.Get("$filter")), "virtualmachinescaleset/id")
	if ofScaleSet {
		size = 50
	}
	page, next := s.page(all, c.Query.Get("$skiptoken"), cmp.Or(s.options.PageSize, size))
	values := []Resource{}
	for _, r := range page {
		values = append(values, render(r))
	}
	body := Resource{"value": values}
	if next != "" {
		query := maps.Clone(c.Query)
		query.Set("$skiptoken", next)
		link := url.URL{Scheme: "https", Host: c.Host, Path: c.address.id, RawQuery: query.Encode()}
		if ofScaleSet {
			// Compute repeats this filter with its spaces and quotes as they are, so the link is no valid URL.
			query.Del("$filter")
			link.RawQuery = query.Encode() + "&$filter=" + c.Query.Get("$filter")
		}
		body["nextLink"] = link.String()
	}
	return newReply(http.StatusOK, body)
}

// summary is an entry of the generic list, which has no properties.
func (s *Simulator) summary(r *resource, c *call) Resource {
	doc := s.render(r, c.view())
	if strings.Contains(c.Query.Get("$expand"), "provisioningState") {
		doc["provisioningState"] = s.stateOf(r)
	}
	delete(doc, "properties")
	delete(doc, "etag")
	delete(doc, "eTag")
	if r.typ == Disks {
		doc["id"] = upperCaseGroup(r.id)
	}
	if r.nested() {
		doc["name"] = s.root(r).name + "/" + r.name
	}
	if strings.Contains(c.Query.Get("$filter"), "tagName") {
		delete(doc, "tags") // as the API's reference says of a filter by tag
	}
	return doc
}

// page cuts a sorted list. A token is the last key that was served, after a mark for whether an empty page is due.
func (s *Simulator) page(all []*resource, token string, size int) (page []*resource, next string) {
	const emptyDue, contentDue = "e", "c"
	decoded, _ := base64.RawURLEncoding.DecodeString(token) // a damaged token starts the list again
	mark, last, _ := strings.Cut(string(decoded), ":")
	tokenOf := func(mark string) string { return base64.RawURLEncoding.EncodeToString([]byte(mark + ":" + last)) }

	rest := slices.DeleteFunc(all, func(r *resource) bool { return key(r.id) <= last })
	if len(rest) == 0 {
		return nil, ""
	}
	if s.options.EmptyPages && mark != contentDue {
		return nil, tokenOf(contentDue)
	}
	page = rest[:min(len(rest), size)]
	last = key(page[len(page)-1].id)
	if len(page) < len(rest) || s.options.EmptyPages {
		next = tokenOf(emptyDue)
	}
	return page, next
}

var filterTerm = regexp.MustCompile(`^'?([\w/]+)'? eq '((?:[^']|'')*)'(?: and |$)`)

// filterTerms reads "a eq 'x' and b eq 'y'", the only form that is modelled. Names come back in lower case.
func filterTerms(filter string, known ...string) (map[string]string, *Error) {
	terms := map[string]string{}
	for rest := filter; rest != ""; {
		match := filterTerm.FindStringSubmatch(rest)
		if match == nil || !slices.Contains(known, key(match[1])) {
			return nil, gatewayError(http.StatusBadRequest, "InvalidFilterInQueryString",
				"Invalid $filter '%s' specified in the query string.", filter)
		}
		terms[key(match[1])] = strings.ReplaceAll(match[2], "''", "'")
		rest = rest[len(match[0]):]
	}
	return terms, nil
}

func parseFilter(filter string) (func(*resource) bool, *Error) {
	terms, err := filterTerms(filter, "name", "resourcegroup", "resourcetype", "location", "tagname", "tagvalue",
		"principalid", "virtualmachinescaleset/id")
	return func(r *resource) bool {
		if len(terms) == 0 {
			return true
		}
		tag, value := findTag(r.doc.object("tags"), terms["tagname"])
		has := map[string]string{
			"name": r.name, "resourcegroup": r.group, "resourcetype": string(r.typ), "location": r.doc.Text("location"),
			"tagname": tag, "tagvalue": value, "principalid": r.doc.Text("properties.principalId"),
			"virtualmachinescaleset/id": r.doc.Text("properties.virtualMachineScaleSet.id"),
		}
		for name, want := range terms {
			if !strings.EqualFold(has[name], want) {
				return false
			}
		}
		return true
	}, err
}
