package env

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// ConversionWebhook stands in for the conversion webhook of a CRD.
type ConversionWebhook struct {
	*httptest.Server
	// Dead makes it drop every connection.
	Dead atomic.Bool

	authority []byte
	convert   func(object map[string]any)
}

// StartConversionWebhook starts a webhook that sets each object's version, and calls convert for all other changes.
func (s *Server) StartConversionWebhook(convert func(object map[string]any)) (*ConversionWebhook, error) {
	pair, err := s.Authority.Issue("webhook")
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, err
	}
	h := &ConversionWebhook{authority: s.Authority.Cert, convert: convert}
	h.Server = httptest.NewUnstartedServer(h)
	h.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	h.Config.ErrorLog = log.New(io.Discard, "", 0)
	h.StartTLS()
	return h, nil
}

// Converts is an edit that points a CRD at the webhook.
func (h *ConversionWebhook) Converts(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: &h.URL, CABundle: h.authority},
			ConversionReviewVersions: []string{"v1"},
		},
	}
}

func (h *ConversionWebhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if h.Dead.Load() || json.NewDecoder(r.Body).Decode(&review) != nil {
		panic(http.ErrAbortHandler)
	}
	review.Response = &apiextensionsv1.ConversionResponse{
		UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess},
	}
	for _, raw := range review.Request.Objects {
		var object unstructured.Unstructured
		if object.UnmarshalJSON(raw.Raw) != nil {
			panic(http.ErrAbortHandler)
		}
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		h.convert(object.Object)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects,
			runtime.RawExtension{Object: &object})
	}
	review.Request = nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // The API server may have left.
}
