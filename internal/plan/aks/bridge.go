package aks

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Going is capi.GoneOrDeleting.
func Going[T any, P interface {
	*T
	metav1.Object
}](obj P) bool {
	return obj == nil || obj.GetDeletionTimestamp() != nil
}

// Doomed is GoneOrDeleting.
func (c Cluster) Doomed() bool { return c.GoneOrDeleting() }

// CanSpare is CanLoseSystemPool.
func (c Cluster) CanSpare(name string) error { return c.CanLoseSystemPool(name) }
