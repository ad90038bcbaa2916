package installation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/features"
)

// Manager is a Deployment of capaz or of CAPZ.
type Manager struct{ *appsv1.Deployment }

// Search is the result of looking for managers.
type Search struct {
	// Found is sorted by namespace and name.
	Found []Manager
	Err   error
	// Refusal is why most namespaces could not be searched, if a manager was found all the same.
	Refusal error
}

// SearchManagers finds the managers that run in a namespace or handle its objects, or all if that is empty. If the
// user may not list all namespaces, it falls back on that one and the default one.
func SearchManagers(ctx context.Context, r client.Reader, namespace string) (s Search) {
	s.Found, s.Err = managersIn(ctx, r, "")
	if apierrors.IsForbidden(s.Err) {
		for _, likely := range sets.List(sets.New(Namespace, cmp.Or(namespace, Namespace))) {
			found, _ := managersIn(ctx, r, likely) // The first refusal stands for these too.
			s.Found = append(s.Found, found...)
		}
	}
	s.Found = slices.DeleteFunc(s.Found, func(m Manager) bool {
		return namespace != "" && m.Namespace != namespace && !m.Handles(namespace)
	})
	if len(s.Found) > 0 {
		s.Refusal, s.Err = s.Err, nil
	}
	return s
}

// Managers is SearchManagers for callers that are content with the fallback.
func Managers(ctx context.Context, r client.Reader, namespace string) ([]Manager, error) {
	s := SearchManagers(ctx, r, namespace)
	return s.Found, s.Err
}

func managersIn(ctx context.Context, r client.Reader, namespace string) ([]Manager, error) {
	found := map[string]Manager{}
	keep := func(d *appsv1.Deployment) {
		if m := (Manager{d}); m.servesAzure() {
			found[d.Namespace+" "+d.Name] = m
		}
	}
	for _, selector := range []client.ListOption{
		client.MatchingLabels{ProviderLabel: Provider},
		client.MatchingFields{"metadata.name": Deployment},
		client.MatchingFields{"metadata.name": HostedDeployment},
		client.MatchingFields{"metadata.name": ObserverDeployment},
	} {
		if err := Each(ctx, r, DeploymentKind, keep, selector, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
	}
	var managers []Manager
	for _, key := range slices.Sorted(maps.Keys(found)) {
		managers = append(managers, found[key])
	}
	return managers, nil
}

func (m Manager) servesAzure() bool {
	switch {
	case strings.HasPrefix(m.Name, ASOPrefix), m.Container().Name == "" && m.Name != Deployment:
		return false
	case m.Name == HostedDeployment:
		// HyperShift uses the same name on every cloud, so only the arguments and the image tell.
		container := m.Container()
		return strings.Contains(strings.Join(container.Args, " "), "ASO") ||
			strings.Contains(container.Image, "azure") ||
			m.Product() == Capaz
	}
	return true
}

// Container returns the manager's own container, or the zero value.
func (m Manager) Container() corev1.Container { return ContainerOf(m.Spec.Template.Spec) }

// ContainerOf returns the manager's container in a pod, or the zero value.
func ContainerOf(pod corev1.PodSpec) corev1.Container {
	for _, container := range pod.Containers {
		if container.Name == Container {
			return container
		}
	}
	return corev1.Container{}
}

// ImageAnnotation is the annotation of a Deployment that says which image is a product's, for an image whose name does
// not tell. It names the image so that it says nothing about a later one.
func ImageAnnotation(product Product) string {
	return "infrastructure.cluster.x-k8s.io/" + strings.ToLower(string(product)) + "-image"
}

// Product tells capaz from CAPZ by the Deployment alone, and is empty if it cannot. Only a running manager's
// /statusz is certain.
func (m Manager) Product() Product {
	image := m.Container().Image
	for _, product := range []Product{CAPZ, Capaz} {
		if image != "" && m.Annotations[ImageAnnotation(product)] == image {
			return product
		}
	}
	repository, tag := SplitImage(image)
	release, err := version.ParseSemantic(tag)
	isRelease2 := err == nil && release.Major() == 2
	name := repository[strings.LastIndex(repository, "/")+1:]
	servesWebhooks := slices.ContainsFunc(m.Container().Ports, func(p corev1.ContainerPort) bool {
		return p.Name == "webhook-server"
	})
	switch {
	case strings.Contains(name, "capaz"):
		return Capaz
	case m.Name == HostedDeployment && !strings.Contains(name, "azure"):
		return ""
	case isRelease2 && servesWebhooks: // A vendor's build of CAPZ looks like capaz applied over CAPZ.
		return ""
	case isRelease2:
		return Capaz
	case strings.Contains(name, "cluster-api"), servesWebhooks:
		return CAPZ
	}
	return ""
}

// SplitImage splits an image reference, and drops its digest. The tag may be empty.
func SplitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}

// ScaledUp reports whether the Deployment asks for any pod.
func (m Manager) ScaledUp() bool { return ptr.Deref(m.Spec.Replicas, 1) > 0 }

// Pods names the manager's pods that may still be running. The Deployment's status would not do, because it does not
// count a pod that is terminating.
func (m Manager) Pods(ctx context.Context, r client.Reader) (names []string, _ error) {
	selector, err := metav1.LabelSelectorAsSelector(m.Spec.Selector)
	if err != nil {
		return nil, err
	}
	err = Each(ctx, r, corev1.SchemeGroupVersion.WithKind("Pod"), func(pod *corev1.Pod) {
		if MayRun(pod) {
			names = append(names, "Pod "+pod.Name)
		}
	}, client.InNamespace(m.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return names, err
}

// MayRun reports whether a pod's containers may be running, or may yet run.
func MayRun(pod *corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded
}

// Account returns the name of the manager's service account.
func (m Manager) Account() string { return cmp.Or(m.Spec.Template.Spec.ServiceAccountName, "default") }

// Flag returns the last value of a flag, with those $(VARIABLES) expanded whose values are in the Deployment.
// It is "true" for a flag that has no value, and empty for one that is absent.
func (m Manager) Flag(name string) string {
	if values := m.Flags(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Flags returns every value of a flag.
func (m Manager) Flags(name string) (values []string) {
	args := slices.Concat(m.Container().Command, m.Container().Args)
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		switch {
		case flag != "--"+name:
		case joined:
			values = append(values, m.expand(value))
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			values = append(values, m.expand(args[i+1]))
		default:
			values = append(values, "true")
		}
	}
	return values
}

// Enabled reports whether a boolean flag is set.
func (m Manager) Enabled(flag string) bool {
	on, _ := strconv.ParseBool(m.Flag(flag))
	return on
}

// FeatureGates returns the gates that the manager's flags set. It skips a gate that this release does not know,
// because the manager may be of another release.
func (m Manager) FeatureGates() features.Flag {
	gates := features.Flag{}
	for _, list := range m.Flags("feature-gates") {
		for entry := range strings.SplitSeq(list, ",") {
			_ = gates.Set(entry)
		}
	}
	return gates
}

func (m Manager) expand(value string) string {
	for _, variable := range m.Container().Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			value = strings.ReplaceAll(value, "$("+variable.Name+")", variable.Value)
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			value = strings.ReplaceAll(value, "$("+variable.Name+")", m.Namespace)
		}
	}
	return value
}

// Lease names the lease that the manager takes, if it elects a leader.
func (m Manager) Lease() (lease client.ObjectKey, elects bool) {
	lease.Name = cmp.Or(m.Flag("leader-election-id"), Lease)
	if namespace, name, found := strings.Cut(lease.Name, "/"); found {
		lease = client.ObjectKey{Namespace: namespace, Name: name}
	}
	lease.Namespace = cmp.Or(lease.Namespace, m.Flag("leader-election-namespace"), m.Namespace)
	return lease, m.Enabled("leader-elect") && !m.Observes()
}

// Handles reports whether the objects of a namespace are among the manager's.
func (m Manager) Handles(namespace string) bool {
	return cmp.Or(m.Flag("namespace"), namespace) == namespace
}

// Observes reports whether the manager only watches another, and writes nothing.
func (m Manager) Observes() bool { return m.Enabled("observe-only") }

// Mounts reports whether the manager's pods mount a Secret, and so would not start without it. They still mount CAPZ's
// serving certificate if capaz was applied over CAPZ's Deployment.
func (m Manager) Mounts(secret client.ObjectKey) bool {
	isSecret := func(v corev1.Volume) bool { return v.Secret != nil && v.Secret.SecretName == secret.Name }
	return secret.Namespace == m.Namespace && slices.ContainsFunc(m.Spec.Template.Spec.Volumes, isSecret)
}
