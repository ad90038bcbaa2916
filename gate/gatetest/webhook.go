package gatetest

import (
	"encoding/json"
	"encoding/pem"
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

// ConversionWebhook stands in for the conversion webhook of a CRD, on loopback.
type ConversionWebhook struct {
	// URL is its address.
	URL string
	// Dead makes it drop every connection.
	Dead atomic.Bool

	server  *httptest.Server
	convert func(object map[string]any)
}

// StartConversionWebhook starts a webhook that sets each object's version. It calls convert, unless that is nil, for
// all other changes.
func StartConversionWebhook(convert func(object map[string]any)) *ConversionWebhook {
	h := &ConversionWebhook{convert: convert}
	h.server = httptest.NewUnstartedServer(http.HandlerFunc(h.serve))
	h.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	h.server.StartTLS()
	h.URL = h.server.URL
	return h
}

// Close stops the webhook for good.
func (h *ConversionWebhook) Close() { h.server.Close() }

// Converts points a CRD at the webhook. Install the CRD afterwards.
func (h *ConversionWebhook) Converts(crd *CRD) {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.server.Certificate().Raw})
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: &h.URL, CABundle: authority},
			ConversionReviewVersions: []string{"v1"},
		},
	}
}

func (h *ConversionWebhook) serve(w http.ResponseWriter, r *http.Request) {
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
		if h.convert != nil {
			h.convert(object.Object)
		}
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects,
			runtime.RawExtension{Object: &object})
	}
	review.Request = nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // The API server may have left.
}
