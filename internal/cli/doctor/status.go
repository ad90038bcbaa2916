package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
)

// Manager is a Deployment of capaz or CAPZ, or a process that was named by its URL.
type Manager struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	URL       string `json:"url,omitempty"`
	// Pod is the one that was asked: the leader, if there is one.
	Pod     string               `json:"pod,omitempty"`
	Image   string               `json:"image,omitempty"`
	Product installation.Product `json:"product,omitempty"`
	Version string               `json:"version,omitempty"`
	// VersionFrom is "status" or "image".
	VersionFrom string `json:"versionFrom,omitempty"`
	// Problem says why the manager could not be asked.
	Problem string `json:"problem,omitempty"`
	// Status is what the manager serves at /statusz.
	Status *diagnostics.Status `json:"status,omitempty"`

	deployment installation.Manager
	// down is set if the manager is known not to run. A Problem alone may only mean that the user cannot reach it.
	down bool
	// faults are those of its pods. Some may have one while others run.
	faults []fault
}

const (
	statusPath    = "statusz"
	largestStatus = 1 << 20
)

// errNoStatus is the answer of a live probe port that lacks the path, as CAPZ's does.
var errNoStatus = errors.New("it does not serve /" + statusPath)

// Managers finds the managers and asks each for its status. Given a namespace, it returns those that run in it and
// those that handle its objects.
func (c *Cluster) Managers(ctx context.Context, namespace string) ([]Manager, error) {
	return c.ask(ctx, installation.SearchManagers(ctx, c.client, namespace))
}

func (c *Cluster) ask(ctx context.Context, s installation.Search) ([]Manager, error) {
	if s.Err != nil {
		return nil, fmt.Errorf("looking for the manager: %w", s.Err)
	}
	managers, errs := parallel.Map(s.Found, func(d installation.Manager) (Manager, error) {
		m := Manager{
			Namespace:  d.Namespace,
			Name:       d.Name,
			Image:      d.Container().Image,
			Product:    d.Product(),
			deployment: d,
		}
		m.complete(c.askPods(ctx, &m))
		return m, ctx.Err()
	})
	return managers, errors.Join(errs...)
}

// complete fills in the problem and the version, once the manager has been asked for its status.
func (m *Manager) complete(err error) {
	if err != nil {
		m.Problem = err.Error()
	}
	if m.Status != nil {
		m.Product = installation.Capaz
		m.Version = m.Status.Version
		m.VersionFrom = "status"
	} else if _, tag := installation.SplitImage(m.Image); tag != "" {
		m.Version = tag
		m.VersionFrom = "image"
	}
}

// askPods sets the manager's status from the leader's answer or, failing that, from a standby's.
func (c *Cluster) askPods(ctx context.Context, m *Manager) error {
	pods, err := c.runningPods(ctx, m)
	if err != nil {
		return err
	}
	leader := c.leaseHolder(ctx, m.deployment)
	if i := slices.IndexFunc(pods, func(p corev1.Pod) bool { return p.Name == leader }); i >= 0 {
		pods = pods[i : i+1]
	}
	var failure error
	for _, pod := range pods {
		status, err := c.statusOf(ctx, m.deployment, pod)
		if m.Status == nil || err == nil && status.Leading {
			m.Pod = pod.Name
			m.Image = installation.ContainerOf(pod.Spec).Image
			m.Status = status
		}
		switch {
		case errors.Is(err, errNoStatus):
			m.Product = installation.CAPZ
		case err != nil:
			failure = fmt.Errorf("asking pod %s for /%s: %w", pod.Name, statusPath, err)
		case status.Leading:
			return nil
		}
	}
	return failure
}

// runningPods notes the faults of the manager's pods. It fails if none runs, and then marks the manager as down.
func (c *Cluster) runningPods(ctx context.Context, m *Manager) (running []corev1.Pod, err error) {
	if m.scaledToZero() {
		m.down = true
		return nil, errors.New("it is scaled to zero")
	}
	selector, err := metav1.LabelSelectorAsSelector(m.deployment.Spec.Selector)
	if err != nil {
		return nil, err
	}
	var pods []corev1.Pod
	err = installation.Each(ctx, c.client, corev1.SchemeGroupVersion.WithKind("Pod"), func(pod *corev1.Pod) {
		pods = append(pods, *pod)
	}, client.InNamespace(m.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, err
	}
	m.faults = c.faultsOf(ctx, m.deployment, pods)

	whyNone := "it has no pod"
	for _, pod := range pods {
		if state := stateOf(&pod); state == string(corev1.PodRunning) {
			running = append(running, pod)
		} else {
			whyNone = fmt.Sprintf("pod %s is in state %s", pod.Name, state)
		}
	}
	if len(running) == 0 {
		m.down = true
		return nil, errors.New(whyNone)
	}
	return running, nil
}

func stateOf(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		switch state := container.State; {
		case container.Name != installation.Container:
		case state.Waiting != nil:
			return cmp.Or(state.Waiting.Reason, "Waiting")
		case state.Terminated != nil:
			return cmp.Or(state.Terminated.Reason, "Terminated")
		}
	}
	return string(pod.Status.Phase)
}

// leaseHolder returns the leader's host name, or "". It drops any error, because every pod is then asked instead.
func (c *Cluster) leaseHolder(ctx context.Context, d installation.Manager) string {
	var lease coordinationv1.Lease
	if key, elects := d.Lease(); !elects || c.client.Get(ctx, key, &lease) != nil {
		return ""
	}
	host, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return host
}

func (c *Cluster) statusOf(ctx context.Context, d installation.Manager, pod corev1.Pod) (*diagnostics.Status, error) {
	_, port, err := net.SplitHostPort(cmp.Or(d.Flag("health-addr"), ":9440"))
	if err != nil {
		return nil, errors.New("its --health-addr names no port")
	}
	ctx, cancel := context.WithTimeout(ctx, proxyTimeout)
	defer cancel()
	result := c.rest.Get().AbsPath("api", "v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name + ":" + port).
		SubResource("proxy").Suffix(statusPath).MaxRetries(0).Do(ctx)
	// A 404 from the pod is plain text. The API server's own, for a pod that has been deleted, is a Status.
	err = result.Error()
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		return nil, errNoStatus
	}
	if err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	return parseStatus(body)
}

// ManagerAt asks a manager that is reached directly, at its probe address or its /statusz.
func ManagerAt(ctx context.Context, address *url.URL) Manager {
	if !strings.HasSuffix(address.Path, "/"+statusPath) {
		address = address.JoinPath(statusPath)
	}
	m := Manager{URL: (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()}
	var err error
	m.Status, err = fetchStatus(ctx, address)
	m.down = err != nil
	m.complete(err)
	return m
}

func fetchStatus(ctx context.Context, address *url.URL) (*diagnostics.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, proxyTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // The outer error repeats the URL, which may hold a credential.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answers %s", response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largestStatus))
	if err != nil {
		return nil, err
	}
	return parseStatus(body)
}

func parseStatus(body []byte) (*diagnostics.Status, error) {
	status := new(diagnostics.Status)
	if json.Unmarshal(body, status) != nil || status.Version == "" || status.Kinds == nil {
		return nil, errors.New("the answer is not a status of capaz")
	}
	return status, nil
}
