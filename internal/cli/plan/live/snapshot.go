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

// snapshot is a transport that shows the controllers a cluster which holds still, with the overlay on it.
type snapshot struct {
	next    http.RoundTripper
	overlay overlay
}

// resourcePath has the group, the namespace, the resource and the name.
var resourcePath = regexp.MustCompile(`/(?:api|apis/([^/]+))/v[^/]+(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?$`)

func (s snapshot) RoundTrip(r *http.Request) (*http.Response, error) {
	query, path := r.URL.Query(), resourcePath.FindStringSubmatch(r.URL.Path)
	if r.Method != http.MethodGet || path == nil {
		return s.next.RoundTrip(r)
	}
	if query.Get("watch") == "true" {
		silence, open := io.Pipe()
		context.AfterFunc(r.Context(), func() { open.CloseWithError(r.Context().Err()) })
		return answer(r, silence), nil
	}

	namespace, name := path[2], path[4]
	laid := slices.DeleteFunc(slices.Clone(s.overlay[schema.GroupResource{Group: path[1], Resource: path[3]}]), func(obj *unstructured.Unstructured) bool {
		return namespace != "" && obj.GetNamespace() != namespace || name != "" && obj.GetName() != name
	})
	switch metadataOnly := strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata"); {
	case len(laid) == 0, metadataOnly, query.Has("labelSelector"):
		return s.next.RoundTrip(r)
	case name != "":
		return answerWith(r, laid[0])
	}
	return s.list(r, laid)
}

// list takes the overlaid objects out of every page, and puts them all on the first.
func (s snapshot) list(r *http.Request, laid []*unstructured.Unstructured) (*http.Response, error) {
	response, err := s.next.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	page := &unstructured.UnstructuredList{}
	if err := json.NewDecoder(response.Body).Decode(page); err != nil {
		return nil, err
	}
	for _, obj := range laid {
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
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body, ContentLength: -1, Request: r}
}
