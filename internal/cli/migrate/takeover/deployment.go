package takeover

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// servingVolume holds the certificate of CAPZ's webhooks.
const servingVolume = "cert"

// succeed gives capaz's Deployment what the user has set in CAPZ's: how the manager behaves, whom it
// signs in as, and where it runs. The manager accepts all of CAPZ's flags.
func succeed(theirs, ours *appsv1.Deployment) *appsv1.Deployment {
	next := theirs.DeepCopy()
	next.Labels, next.Annotations = overlaid(theirs.Labels, ours.Labels), overlaid(theirs.Annotations, ours.Annotations)
	next.Spec = *ours.Spec.DeepCopy()
	next.Spec.Selector = theirs.Spec.Selector
	if replicas, err := strconv.ParseInt(theirs.Annotations[replicasAnnotation], 10, 32); err == nil {
		next.Spec.Replicas = new(int32(replicas))
	}
	delete(next.Annotations, replicasAnnotation)
	delete(next.Annotations, corev1.LastAppliedConfigAnnotation)

	template, old := &next.Spec.Template, theirs.Spec.Template
	template.Labels, template.Annotations = overlaid(template.Labels, old.Labels), overlaid(old.Annotations, template.Annotations)

	pod := &template.Spec
	pod.ServiceAccountName = cmp.Or(old.Spec.ServiceAccountName, pod.ServiceAccountName)
	pod.PriorityClassName = cmp.Or(pod.PriorityClassName, old.Spec.PriorityClassName)
	pod.Affinity = cmp.Or(pod.Affinity, old.Spec.Affinity)
	pod.NodeSelector = overlaid(old.Spec.NodeSelector, pod.NodeSelector)
	pod.Tolerations = joined(pod.Tolerations, old.Spec.Tolerations, func(t corev1.Toleration) string { return t.Key + " " + string(t.Effect) })
	pod.ImagePullSecrets = joined(pod.ImagePullSecrets, old.Spec.ImagePullSecrets, func(s corev1.LocalObjectReference) string { return s.Name })

	manager := &pod.Containers[slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == installation.Container })]
	was := installation.ContainerOf(old.Spec)
	manager.Args = arguments(was.Args, manager.Args)
	manager.Env = joined(was.Env, manager.Env, func(v corev1.EnvVar) string { return v.Name })
	manager.EnvFrom = slices.Concat(manager.EnvFrom, was.EnvFrom)

	mounts := slices.DeleteFunc(slices.Clone(was.VolumeMounts), func(m corev1.VolumeMount) bool { return m.Name == servingVolume })
	manager.VolumeMounts = joined(manager.VolumeMounts, mounts, func(m corev1.VolumeMount) string { return m.MountPath })
	pod.Volumes = joined(pod.Volumes, slices.DeleteFunc(slices.Clone(old.Spec.Volumes), func(v corev1.Volume) bool {
		return !slices.ContainsFunc(manager.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
	}), func(v corev1.Volume) string { return v.Name })
	return next
}

// arguments are CAPZ's, and those of ours that it lacks. The probes' address stays ours, to match our probes.
func arguments(theirs, ours []string) []string {
	const probes = "--health-addr"
	flag := func(argument string) string {
		name, _, _ := strings.Cut(argument, "=")
		return name
	}
	merged := joined(theirs, ours, flag)
	if i := slices.IndexFunc(ours, func(a string) bool { return flag(a) == probes }); i >= 0 && !slices.Contains(merged, ours[i]) {
		merged = append(merged, ours[i]) // the last value counts
	}
	return merged
}

// joined is first, and the items of more whose keys it lacks.
func joined[T any](first, more []T, key func(T) string) []T {
	return slices.Concat(first, slices.DeleteFunc(slices.Clone(more), func(item T) bool {
		return slices.ContainsFunc(first, func(other T) bool { return key(other) == key(item) })
	}))
}

func overlaid(base, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}
