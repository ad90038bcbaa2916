package manager

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

var (
	objectsDesc = prometheus.NewDesc("capaz_objects",
		"Objects by the status and reason of their Ready condition.", []string{"kind", "ready", "reason"}, nil)
	clusterReadyDesc = prometheus.NewDesc("capaz_cluster_ready",
		"Whether an AzureCluster's Ready condition is true.", []string{"cluster_namespace", "cluster"}, nil)
	oldestDesc = prometheus.NewDesc("capaz_oldest_unfinished_seconds",
		"How long the oldest creation or deletion that is not paused has been going on.", []string{"kind", "phase"}, nil)
)

// addMetrics publishes the metrics for as long as this replica leads, since a standby knows nothing.
func addMetrics(mgr manager.Manager, env *lifecycle.Env) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		collectors := append(arm.Collectors(), objectCollector{env})
		if env.Preview != nil {
			collectors = append(collectors, env.Preview)
		}
		for _, collector := range collectors {
			// Registering fails only if another manager in this process got there first.
			if metrics.Registry.Register(collector) == nil {
				defer metrics.Registry.Unregister(collector)
			}
		}
		<-ctx.Done()
		return nil
	}))
}

// objectCollector counts from the caches at each scrape, so no series outlives its object.
type objectCollector struct{ env *lifecycle.Env }

func (objectCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- objectsDesc
	descs <- clusterReadyDesc
	descs <- oldestDesc
}

func (c objectCollector) Collect(out chan<- prometheus.Metric) {
	for _, kind := range []*gate.Kind{
		kinds.AzureCluster, kinds.AzureMachine, kinds.AzureClusterIdentity, kinds.AzureMachinePool, kinds.AzureMachinePoolMachine,
		kinds.InlineCluster, kinds.InlineControlPlane, kinds.InlinePool,
		kinds.AzureManagedCluster, kinds.AzureManagedControlPlane, kinds.AzureManagedMachinePool,
	} {
		counts, oldest := map[[2]string]float64{}, map[string]float64{}
		for _, obj := range c.objectsOf(kind) {
			ready := lifecycle.ConditionOf(obj, infrav1.ReadyCondition)
			counts[[2]string{string(cmp.Or(ready.Status, metav1.ConditionUnknown)), ready.Reason}]++
			if phase, since := unfinished(obj); phase != "" && ready.Reason != infrav1.PausedReason {
				oldest[phase] = max(oldest[phase], c.env.Clock.Since(since.Time).Seconds())
			}
			if kind == kinds.AzureCluster {
				value := 0.0
				if ready.Status == metav1.ConditionTrue {
					value = 1
				}
				out <- prometheus.MustNewConstMetric(clusterReadyDesc, prometheus.GaugeValue, value, obj.GetNamespace(), obj.GetName())
			}
		}
		for labels, count := range counts {
			out <- prometheus.MustNewConstMetric(objectsDesc, prometheus.GaugeValue, count, kind.Name, labels[0], labels[1])
		}
		for phase, seconds := range oldest {
			out <- prometheus.MustNewConstMetric(oldestDesc, prometheus.GaugeValue, seconds, kind.Name, phase)
		}
	}
}

// objectsOf lists the objects that this manager looks after.
func (c objectCollector) objectsOf(kind *gate.Kind) []lifecycle.Object {
	var objects []lifecycle.Object
	c.env.Each(context.Background(), kind, func(item client.Object) {
		obj, ok := item.(lifecycle.Object)
		filtered := kind != kinds.AzureClusterIdentity && !c.env.Handles(item)
		if ok && !filtered && !lifecycle.ManagedElsewhere(kind, item) {
			objects = append(objects, obj)
		}
	})
	return objects
}

func unfinished(obj lifecycle.Object) (phase string, since metav1.Time) {
	if deleted := obj.GetDeletionTimestamp(); deleted != nil {
		return "deletion", *deleted
	}
	provisioned := true
	switch obj := obj.(type) {
	case *infrav1.AzureCluster:
		provisioned = obj.Status.Ready
	case *infrav1.AzureManagedControlPlane:
		provisioned = obj.Status.Ready
	case *infrav1.AzureManagedMachinePool:
		provisioned = obj.Status.Ready
	case kinds.InlineObject:
		_, status := obj.Inline()
		provisioned = status.Ready
	case *infrav1.AzureMachinePool:
		provisioned = obj.Spec.ProviderID != ""
	case *infrav1.AzureMachinePoolMachine:
		provisioned = obj.Status.Ready
	case *infrav1.AzureMachine:
		provisioned = obj.Status.Ready || obj.Spec.ProviderID != ""
	}
	if !provisioned {
		return "creation", obj.GetCreationTimestamp()
	}
	return "", metav1.Time{}
}
