// Package metrics publishes the metrics about objects, and registers those of the Azure client and of a dry run.
package metrics

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
)

var (
	objectsDesc = prometheus.NewDesc("capaz_objects",
		"Objects by the status and reason of their Ready condition.", []string{"kind", "ready", "reason"}, nil)
	clusterReadyDesc = prometheus.NewDesc("capaz_cluster_ready",
		"Whether an AzureCluster's Ready condition is true.", []string{"cluster_namespace", "cluster"}, nil)
	oldestDesc = prometheus.NewDesc("capaz_oldest_unfinished_seconds",
		"How long the oldest creation or deletion that is not paused has been going on.",
		[]string{"kind", "phase"}, nil)
)

// Add publishes the metrics for as long as this replica leads, since a standby knows nothing.
func Add(mgr ctrlmanager.Manager, kube *reconcile.Kube, reports *dryrun.Reports) error {
	return mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
		collectors := append(arm.Collectors(), objectCollector{kube})
		if reports != nil {
			collectors = append(collectors, reports)
		}
		for _, collector := range collectors {
			// Registering fails only if another manager in this process got there first.
			if ctrlmetrics.Registry.Register(collector) == nil {
				defer ctrlmetrics.Registry.Unregister(collector)
			}
		}
		<-ctx.Done()
		return nil
	}))
}

// objectCollector counts from the caches at each scrape, so no series outlives its object.
type objectCollector struct{ kube *reconcile.Kube }

func (objectCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- objectsDesc
	descs <- clusterReadyDesc
	descs <- oldestDesc
}

func (c objectCollector) Collect(out chan<- prometheus.Metric) {
	for _, info := range kinds.Ours {
		c.collectKind(out, info)
	}
}

func (c objectCollector) collectKind(out chan<- prometheus.Metric, info kinds.Info) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	type readiness struct{ status, reason string }
	counts := map[readiness]float64{}
	oldest := map[string]float64{}
	for _, item := range kinds.ListBestEffort(context.Background(), c.kube.Cache, info.Kind) {
		obj, hasConditions := item.(conditions.Object)
		if !hasConditions || !c.kube.Handles(obj) || info.ManagedElsewhere(obj) {
			continue
		}
		ready := conditions.Get(obj, infrav1.ReadyCondition)
		counts[readiness{string(cmp.Or(ready.Status, metav1.ConditionUnknown)), ready.Reason}]++
		if phase, since := unfinished(obj); phase != "" && ready.Reason != infrav1.PausedReason {
			oldest[phase] = max(oldest[phase], c.kube.Clock.Since(since.Time).Seconds())
		}
		if info.Kind == kinds.AzureCluster {
			value := 0.0
			if ready.Status == metav1.ConditionTrue {
				value = 1
			}
			gauge(clusterReadyDesc, value, obj.GetNamespace(), obj.GetName())
		}
	}
	for r, count := range counts {
		gauge(objectsDesc, count, info.Kind.Name, r.status, r.reason)
	}
	for phase, seconds := range oldest {
		gauge(oldestDesc, seconds, info.Kind.Name, phase)
	}
}

// unfinished has no phase for an object that is neither being created nor deleted.
func unfinished(obj client.Object) (phase string, since metav1.Time) {
	if deleted := obj.GetDeletionTimestamp(); deleted != nil {
		return "deletion", *deleted
	}
	created := kinds.Provisioned(obj)
	switch obj := obj.(type) {
	case *infrav1.AzureClusterIdentity, *infrav1.AzureManagedCluster:
		created = true // they create nothing
	case *infrav1.AzureMachine:
		created = created || obj.Spec.ProviderID != "" // it may have lost its VM or its status since
	case *infrav1.AzureMachinePool:
		created = obj.Spec.ProviderID != ""
	}
	if created {
		return "", metav1.Time{}
	}
	return "creation", obj.GetCreationTimestamp()
}
