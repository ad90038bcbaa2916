package arm

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	requestsTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "capaz_azure_requests_total",
		Help: "Requests to Azure Resource Manager. The code is the HTTP status, or 0 when no answer came.",
	}, []string{"type", "method", "code"})
	requestSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "capaz_azure_request_duration_seconds",
		Help:    "How long Azure Resource Manager took to answer.",
		Buckets: []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30},
	}, []string{"type", "method"})
	throttledTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "capaz_azure_throttled_total",
		Help: "Answers with status 429, by whether they held the subscription, a provider in it or one resource.",
	}, []string{"subscription", "scope"})
	remainingRequests = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "capaz_azure_remaining_requests",
		Help: "Requests left in each of Azure's rate limits, as of the last answer that named it.",
	}, []string{"subscription", "limit"})
)

// Collectors are the metrics of all requests to Azure.
func Collectors() []prometheus.Collector {
	return []prometheus.Collector{requestsTotal, requestSeconds, throttledTotal, remainingRequests}
}

func observeRequest(r request, a answer, took time.Duration) {
	requestsTotal.WithLabelValues(string(r.label), r.method, strconv.Itoa(a.status)).Inc()
	requestSeconds.WithLabelValues(string(r.label), r.method).Observe(took.Seconds())

	remaining := func(limit, count string) {
		if n, err := strconv.ParseFloat(count, 64); err == nil {
			limit = strings.ToValidUTF8(limit, "") // any other label is a panic
			remainingRequests.WithLabelValues(strings.ToLower(r.about.Subscription()), limit).Set(n)
		}
	}
	for name, values := range a.header {
		limit, ok := strings.CutPrefix(name, "X-Ms-Ratelimit-Remaining-")
		if !ok {
			continue
		}
		if limit != "Resource" {
			remaining(strings.ToLower(limit), values[0])
			continue
		}
		for policy := range strings.SplitSeq(strings.Join(values, ","), ",") {
			limit, count, _ := strings.Cut(strings.TrimSpace(policy), ";")
			remaining(limit, count)
		}
	}
}

func observeThrottling(about ID, refused *Error) {
	throttledTotal.WithLabelValues(strings.ToLower(about.Subscription()), refused.scope.String()).Inc()
}
