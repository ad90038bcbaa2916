package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reconciler knows nothing of the gate.
type reconciler struct{ client.Client }

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app := &App{}
	if err := r.Get(ctx, request.NamespacedName, app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.ensureDeployment(ctx, app); err != nil {
		return ctrl.Result{}, err
	}
	err := r.ensureMonitor(ctx, app)
	if meta.IsNoMatchError(err) {
		ctrl.LoggerFrom(ctx).Info("The app is not monitored", "cause", err.Error())
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, err
}

func (r *reconciler) ensureDeployment(ctx context.Context, app *App) error {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, deployment, func() error {
		labels := map[string]string{"app": app.Name}
		deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
		deployment.Spec.Template.Labels = labels
		pod := &deployment.Spec.Template.Spec
		if len(pod.Containers) == 0 {
			pod.Containers = []corev1.Container{{Name: "app"}}
		}
		pod.Containers[0].Image = app.Spec.Image
		return ctrl.SetControllerReference(app, deployment, r.Scheme())
	})
	return client.IgnoreAlreadyExists(err) // The cache is behind, and its event is on the way.
}

func (r *reconciler) ensureMonitor(ctx context.Context, app *App) error {
	monitor := serviceMonitor()
	monitor.SetNamespace(app.Namespace)
	monitor.SetName(app.Name)
	monitor.Object["spec"] = map[string]any{
		"selector":  map[string]any{"matchLabels": map[string]any{"app": app.Name}},
		"endpoints": []any{map[string]any{"port": "metrics"}},
	}
	if err := ctrl.SetControllerReference(app, monitor, r.Scheme()); err != nil {
		return err
	}
	return r.Apply(ctx, client.ApplyConfigurationFromUnstructured(monitor), client.FieldOwner("app-operator"))
}
