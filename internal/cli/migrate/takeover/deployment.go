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

// mergeDeployments returns the update that turns CAPZ's Deployment into capaz's. It keeps what the user has set in
// CAPZ's: how the manager behaves, whom it signs in as, and where it runs.
func mergeDeployments(capz, capaz *appsv1.Deployment) *appsv1.Deployment {
	merged := capz.DeepCopy()
	merged.Labels = mergeMaps(capz.Labels, capaz.Labels)
	merged.Annotations = mergeMaps(capz.Annotations, capaz.Annotations)
	delete(merged.Annotations, replicasAnnotation)
	delete(merged.Annotations, installation.ImageAnnotation(installation.CAPZ)) // capaz's image may have the same name.
	delete(merged.Annotations, corev1.LastAppliedConfigAnnotation)

	merged.Spec = *capaz.Spec.DeepCopy()
	merged.Spec.Selector = capz.Spec.Selector // It is immutable.
	if replicas, err := strconv.ParseInt(capz.Annotations[replicasAnnotation], 10, 32); err == nil {
		merged.Spec.Replicas = new(int32(replicas))
	}
	template := &merged.Spec.Template
	template.Labels = mergeMaps(template.Labels, capz.Spec.Template.Labels)
	template.Annotations = mergeMaps(capz.Spec.Template.Annotations, template.Annotations)
	mergePod(&template.Spec, capz.Spec.Template.Spec)
	return merged
}

// mergePod adds the user's settings in CAPZ's pod to capaz's.
func mergePod(pod *corev1.PodSpec, capz corev1.PodSpec) {
	pod.ServiceAccountName = cmp.Or(capz.ServiceAccountName, pod.ServiceAccountName)
	pod.PriorityClassName = cmp.Or(pod.PriorityClassName, capz.PriorityClassName)
	pod.Affinity = cmp.Or(pod.Affinity, capz.Affinity)
	pod.NodeSelector = mergeMaps(capz.NodeSelector, pod.NodeSelector)
	pod.Tolerations = mergeByKey(pod.Tolerations, capz.Tolerations,
		func(t corev1.Toleration) string { return t.Key + " " + string(t.Effect) })
	pod.ImagePullSecrets = mergeByKey(pod.ImagePullSecrets, capz.ImagePullSecrets,
		func(s corev1.LocalObjectReference) string { return s.Name })

	isManager := func(c corev1.Container) bool { return c.Name == installation.Container }
	manager := &pod.Containers[slices.IndexFunc(pod.Containers, isManager)]
	mergeContainer(manager, installation.ContainerOf(capz))

	mounted := slices.DeleteFunc(slices.Clone(capz.Volumes), func(v corev1.Volume) bool {
		return !slices.ContainsFunc(manager.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
	})
	pod.Volumes = mergeByKey(pod.Volumes, mounted, func(v corev1.Volume) string { return v.Name })
}

// mergeContainer adds the user's settings in CAPZ's container to capaz's.
func mergeContainer(manager *corev1.Container, capz corev1.Container) {
	manager.Args = mergeArgs(capz.Args, manager.Args)
	manager.Env = mergeByKey(capz.Env, manager.Env, func(v corev1.EnvVar) string { return v.Name })
	manager.EnvFrom = slices.Concat(manager.EnvFrom, capz.EnvFrom)

	isCertificate := func(m corev1.VolumeMount) bool { return m.Name == certificateVolume }
	mounts := slices.DeleteFunc(slices.Clone(capz.VolumeMounts), isCertificate)
	manager.VolumeMounts = mergeByKey(manager.VolumeMounts, mounts,
		func(m corev1.VolumeMount) string { return m.MountPath })
}

// mergeArgs returns CAPZ's arguments, all of which capaz accepts, and those of capaz's that they lack. The health
// address is always capaz's, so that it matches capaz's probes.
func mergeArgs(capz, capaz []string) []string {
	flagOf := func(arg string) string {
		name, _, _ := strings.Cut(arg, "=")
		return name
	}
	merged := mergeByKey(capz, capaz, flagOf)
	i := slices.IndexFunc(capaz, func(arg string) bool { return flagOf(arg) == "--health-addr" })
	if i >= 0 && !slices.Contains(merged, capaz[i]) {
		merged = append(merged, capaz[i]) // The last value of a flag counts.
	}
	return merged
}

// mergeByKey returns first, and after it the items of more whose keys it lacks.
func mergeByKey[T any](first, more []T, key func(T) string) []T {
	return slices.Concat(first, slices.DeleteFunc(slices.Clone(more), func(item T) bool {
		return slices.ContainsFunc(first, func(other T) bool { return key(other) == key(item) })
	}))
}

// mergeMaps returns a new map, in which the values of over prevail.
func mergeMaps(base, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}
