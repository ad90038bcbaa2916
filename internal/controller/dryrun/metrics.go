package dryrun

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	objectsDesc = prometheus.NewDesc("capaz_preview_objects",
		"Objects by what a manager that only observes would do for them.", []string{"kind", "state"}, nil)
	changesDesc = prometheus.NewDesc("capaz_preview_changes",
		"Writes that a manager that only observes would make, and differences that it would leave.",
		[]string{"kind", "target", "effect"}, nil)
	gapsDesc = prometheus.NewDesc("capaz_preview_gaps",
		"What the reports of a manager that only observes do not cover. Unless this is 0, "+
			"a lack of changes says nothing.", nil, nil)
)

// Describe implements prometheus.Collector.
func (*Reports) Describe(descs chan<- *prometheus.Desc) {
	descs <- objectsDesc
	descs <- changesDesc
	descs <- gapsDesc
}

// Collect counts at each scrape, so no series outlives its cause.
func (r *Reports) Collect(out chan<- prometheus.Metric) {
	result, _ := r.Result(context.Background())
	out <- prometheus.MustNewConstMetric(gapsDesc, prometheus.GaugeValue, float64(len(result.Gaps)))
	objects := map[[2]string]float64{}
	changes := map[[3]string]float64{}
	for _, report := range result.Objects {
		objects[[...]string{report.Kind, string(report.State)}]++
		for _, change := range report.Azure {
			changes[[...]string{report.Kind, "azure", string(change.Effect)}]++
		}
		for _, change := range report.Kubernetes {
			changes[[...]string{report.Kind, "kubernetes", string(change.Effect)}]++
		}
	}
	for labels, count := range objects {
		out <- prometheus.MustNewConstMetric(objectsDesc, prometheus.GaugeValue, count, labels[:]...)
	}
	for labels, count := range changes {
		out <- prometheus.MustNewConstMetric(changesDesc, prometheus.GaugeValue, count, labels[:]...)
	}
}
