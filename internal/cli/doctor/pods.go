package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

const (
	// longestStart is how long a pod may be unready for no stated reason.
	longestStart = time.Minute
	// crashMemory is how long a lack of memory counts against a container that runs again. It is the time after which
	// kubelet resets its own back-off.
	crashMemory = 10 * time.Minute

	oomKilled = "OOMKilled"
)

// A fault is why a pod of a manager does not work, or does not exist.
type fault struct{ cause, remedy string }

// faultsOf finds the faults of a Deployment and of its pods.
func (c *Cluster) faultsOf(ctx context.Context, d installation.Manager, pods []corev1.Pod) (faults []fault) {
	for _, condition := range d.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			faults = append(faults, fault{"a pod cannot be created: " + condition.Message,
				"Make the pod fit the quota, the Pod Security level or whatever else refuses it, or change that"})
		}
	}
	for _, pod := range pods {
		f, found := podFault(&pod, time.Now())
		if !found && slowToStart(&pod, time.Now()) {
			f, found = c.faultInEvents(ctx, &pod), true
		}
		if found {
			faults = append(faults, fault{"pod " + pod.Name + " " + f.cause, f.remedy})
		}
	}
	return faults
}

// hasEnded reports whether a pod will not run again. Its ReplicaSet replaces such a pod.
func hasEnded(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || !installation.MayRun(pod) }

// podFault returns the fault that a pod's status states.
func podFault(pod *corev1.Pod, now time.Time) (_ fault, found bool) {
	if hasEnded(pod) {
		return fault{}, false
	}
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		return fault{"cannot be scheduled: " + scheduled.Message,
			"Add a node that fits, or change the Deployment's resource requests, node selector or tolerations"}, true
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if f, found := containerFault(container, now); found {
			return f, true
		}
	}
	return fault{}, false
}

func containerFault(c corev1.ContainerStatus, now time.Time) (_ fault, found bool) {
	var waiting corev1.ContainerStateWaiting
	if c.State.Waiting != nil {
		waiting = *c.State.Waiting
	}
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError",
		"RegistryUnavailable", "SignatureValidationFailed":
		return fault{fmt.Sprintf("cannot pull image %s: %s", c.Image, join(waiting.Reason, waiting.Message)),
			"Push that image, correct its name in the Deployment, or add an imagePullSecret for its registry"}, true
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return fault{fmt.Sprintf("cannot start container %s: %s", c.Name, join(waiting.Reason, waiting.Message)),
			"Create the Secret or ConfigMap that is missing, or correct the container in the Deployment"}, true
	}

	// A container that keeps failing is in turn terminated, waiting and running.
	end := c.State.Terminated
	if end == nil {
		end = c.LastTerminationState.Terminated
	}
	const readLog = "Mend the cause, which `kubectl logs --previous` shows in full"
	switch {
	case end != nil && end.Reason == oomKilled && (!c.Ready || now.Sub(end.FinishedAt.Time) < crashMemory):
		return fault{fmt.Sprintf("ran out of memory: container %s was %s", c.Name, oomKilled),
			"Raise the container's memory limit in the Deployment"}, true
	case end != nil && end.ExitCode != 0 && !c.Ready:
		cause := fmt.Sprintf("crashes: container %s exited with code %d", c.Name, end.ExitCode)
		return fault{join(cause, lastLines(end.Message)), readLog}, true
	case waiting.Reason == "CrashLoopBackOff":
		return fault{fmt.Sprintf("crashes: container %s is in %s", c.Name, waiting.Reason), readLog}, true
	}
	return fault{}, false
}

func slowToStart(pod *corev1.Pod, now time.Time) bool {
	ready := podCondition(pod, corev1.PodReady)
	return !hasEnded(pod) && ready.Status == corev1.ConditionFalse &&
		now.Sub(ready.LastTransitionTime.Time) > longestStart
}

// faultInEvents is for what kubelet leaves out of a pod's status, such as a volume that cannot be mounted or a probe
// that fails. It drops any error, because the remedy then leads to the same events.
func (c *Cluster) faultInEvents(ctx context.Context, pod *corev1.Pod) fault {
	var latest corev1.Event
	_ = installation.Each(ctx, c.client, corev1.SchemeGroupVersion.WithKind("Event"), func(event *corev1.Event) {
		if !event.LastTimestamp.Before(&latest.LastTimestamp) {
			latest = *event
		}
	}, client.InNamespace(pod.Namespace),
		client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning})
	return fault{join("does not get ready", latest.Reason, latest.Message),
		"Mend the cause. `kubectl describe pod` lists all of its events"}
}

// podCondition returns a condition, or the zero value.
func podCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// lastLines cuts a termination message, which is the end of the container's log, down to why it exited.
func lastLines(message string) string {
	lines := strings.Split(strings.TrimSpace(message), "\n")
	return strings.Join(lines[max(0, len(lines)-2):], " ")
}

// join puts colons between the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
