package main

import (
	appsv1 "k8s.io/api/apps/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capaz-project/capaz/gate"
)

var wirings = map[string]func(ctrl.Manager) error{"plain": plain, "source": withSource, "builder": withBuilder}

// plain exits if either CRD is missing.
func plain(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&App{}).
		Owns(&appsv1.Deployment{}).
		Owns(serviceMonitor()).
		Complete(&reconciler{mgr.GetClient()})
}

// withSource can do without the ServiceMonitor CRD.
func withSource(mgr ctrl.Manager) error {
	g := gate.New(mgr, gate.Options{})
	return ctrl.NewControllerManagedBy(mgr).
		For(&App{}).
		Owns(&appsv1.Deployment{}).
		WatchesRawSource(g.SourceFor(&App{}).Owns(serviceMonitor())).
		Complete(&reconciler{g.Client()})
}

// withBuilder can do without its own CRD too.
func withBuilder(mgr ctrl.Manager) error {
	g := gate.New(mgr, gate.Options{})
	return g.NewController().
		For(&App{}).
		Owns(&appsv1.Deployment{}).
		Owns(serviceMonitor()).
		Complete(&reconciler{g.Client()})
}
