package live

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// overlay has objects to show in place of the stored ones, at whichever version they are asked for.
type overlay map[schema.GroupResource][]*unstructured.Unstructured

// snapshot is a transport that shows the controllers a cluster in which nothing changes: their watches never deliver
// an event. It shows the overlay in place of the stored objects.
type snapshot struct {
	next    http.RoundTripper
	overlay overlay
}

// resourcePath captures the group, the namespace, the resource and the name.
var resourcePath = regexp.MustCompile(`/(?:api|apis/([^/]+))/v[^/]+(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?$`)

func (s snapshot) RoundTrip(r *http.Request) (*http.Response, error) {
	query := r.URL.Query()
	path := resourcePath.FindStringSubmatch(r.URL.Path)
	if r.Method != http.MethodGet || path == nil {
		return s.next.RoundTrip(r)
	}
	if query.Get("watch") == "true" {
		events, writer := io.Pipe()
		context.AfterFunc(r.Context(), func() { writer.CloseWithError(r.Context().Err()) })
		return answer(r, events), nil
	}

	group, namespace, resource, name := path[1], path[2], path[3], path[4]
	var overlaid []*unstructured.Unstructured
	for _, obj := range s.overlay[schema.GroupResource{Group: group, Resource: resource}] {
		if (namespace == "" || obj.GetNamespace() == namespace) && (name == "" || obj.GetName() == name) {
			overlaid = append(overlaid, obj)
		}
	}
	metadataOnly := strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata")
	switch {
	case len(overlaid) == 0, metadataOnly, query.Has("labelSelector"):
		return s.next.RoundTrip(r)
	case name != "":
		return answerWith(r, overlaid[0])
	}
	return s.list(r, overlaid)
}

// list takes the overlaid objects out of every page, and puts them all on the first.
func (s snapshot) list(r *http.Request, overlaid []*unstructured.Unstructured) (*http.Response, error) {
	response, err := s.next.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	page := &unstructured.UnstructuredList{}
	if err := json.NewDecoder(response.Body).Decode(page); err != nil {
		return nil, err
	}
	for _, obj := range overlaid {
		page.Items = slices.DeleteFunc(page.Items, func(item unstructured.Unstructured) bool {
			return item.GetNamespace() == obj.GetNamespace() && item.GetName() == obj.GetName()
		})
		if !r.URL.Query().Has("continue") {
			page.Items = append(page.Items, *obj)
		}
	}
	return answerWith(r, page)
}

func answerWith(r *http.Request, body json.Marshaler) (*http.Response, error) {
	text, err := body.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return answer(r, io.NopCloser(bytes.NewReader(text))), nil
}

func answer(r *http.Request, body io.ReadCloser) *http.Response {
	return &http.Response{
		StatusCode:    http.StatusOK,
		Header:        http.Header{"Content-Type": {"application/json"}},
		Body:          body,
		ContentLength: -1,
		Request:       r,
	}
}
