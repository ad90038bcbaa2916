package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// App asks for one container to be run.
type App struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Image string `json:"image"`
	} `json:"spec"`
}

// AppList is a list of Apps.
type AppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []App `json:"items"`
}

// DeepCopyObject is what controller-gen would write.
func (a *App) DeepCopyObject() runtime.Object {
	return &App{TypeMeta: a.TypeMeta, ObjectMeta: *a.DeepCopy(), Spec: a.Spec}
}

// DeepCopyObject is what controller-gen would write.
func (l *AppList) DeepCopyObject() runtime.Object {
	clone := &AppList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, app := range l.Items {
		app.ObjectMeta = *app.DeepCopy()
		clone.Items = append(clone.Items, app)
	}
	return clone
}

func addAppToScheme(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &App{}, &AppList{})
	metav1.AddToGroupVersion(scheme, version)
}

// serviceMonitor is unstructured, so that the example does not depend on the Prometheus operator's module.
func serviceMonitor() *unstructured.Unstructured {
	return &unstructured.Unstructured{
		Object: map[string]any{"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor"},
	}
}
