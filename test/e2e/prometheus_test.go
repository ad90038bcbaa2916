package e2e_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// This file stands in for Prometheus and its operator.

// decodeKind decodes the one object of a kind.
func decodeKind[T any](objects env.Objects, kind string) (decoded T) {
	GinkgoHelper()
	found := objects.OfKind(kind)
	Expect(found).NotTo(BeEmpty(), "no "+kind)
	Expect(json.Unmarshal(must(found[0].MarshalJSON()), &decoded)).To(Succeed())
	return decoded
}

type alert struct {
	Name        string            `json:"alert"`
	Expr        string            `json:"expr"`
	Annotations map[string]string `json:"annotations"`
}

func alertsOf(config env.Objects) (alerts []alert) {
	GinkgoHelper()
	rule := decodeKind[struct {
		Spec struct{ Groups []struct{ Rules []alert } }
	}](config, "PrometheusRule")
	for _, group := range rule.Spec.Groups {
		alerts = append(alerts, group.Rules...)
	}
	return alerts
}

// samples are the values of a scrape by series, as Prometheus's text format spells them.
type samples map[string]float64

func (s samples) sum(name string, labels ...string) (total float64) {
	for series, value := range s {
		lacks := func(label string) bool { return !strings.Contains(series, label) }
		if strings.HasPrefix(series, name+"{") && !slices.ContainsFunc(labels, lacks) {
			total += value
		}
	}
	return total
}

// podMonitor installs the reader's account, sees that the PodMonitor picks the manager's pods, and
// returns a function that scrapes as the PodMonitor says.
func podMonitor(
	ctx context.Context, s *stack.Stack, config env.Objects, url string,
) func(context.Context) (samples, error) {
	GinkgoHelper()
	monitor := decodeKind[struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Selector            metav1.LabelSelector
			PodMetricsEndpoints []struct {
				Port, Path, Scheme string
				Authorization      struct{ Credentials corev1.SecretKeySelector }
				TLSConfig          struct{ InsecureSkipVerify bool }
			}
		}
	}](config, "PodMonitor")
	endpoint := monitor.Spec.PodMetricsEndpoints[0]
	deployment := decodeKind[struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ Template corev1.PodTemplateSpec }
	}](must(env.Kustomize(ctx, "manager")), "Deployment")
	pod := deployment.Spec.Template
	Expect(deployment.Metadata.Namespace).To(Equal(monitor.Metadata.Namespace))
	for key, value := range monitor.Spec.Selector.MatchLabels {
		Expect(pod.Labels).To(HaveKeyWithValue(key, value))
	}
	var port corev1.ContainerPort
	Expect(pod.Spec.Containers[0].Ports).To(ContainElement(HaveField("Name", endpoint.Port), &port))
	Expect(pod.Spec.Containers[0].Args).To(ContainElement(fmt.Sprintf("--diagnostics-address=:%d", port.ContainerPort)))

	Expect(s.Apply(ctx, slices.DeleteFunc(slices.Clone(config), func(object *unstructured.Unstructured) bool {
		return object.GroupVersionKind().Group == "monitoring.coreos.com"
	})...)).To(Succeed())
	// No controller here fills in the Secret, so ask for a token of the account that it names.
	secret := must(s.Clientset.CoreV1().Secrets(monitor.Metadata.Namespace).Get(ctx,
		endpoint.Authorization.Credentials.Name, metav1.GetOptions{}))
	Expect(secret.Type).To(Equal(corev1.SecretTypeServiceAccountToken))
	Expect(endpoint.Authorization.Credentials.Key).To(Equal(corev1.ServiceAccountTokenKey))
	token := must(s.Clientset.CoreV1().ServiceAccounts(secret.Namespace).CreateToken(
		ctx, secret.Annotations[corev1.ServiceAccountNameKey], &authenticationv1.TokenRequest{},
		metav1.CreateOptions{})).Status.Token

	url = strings.NewReplacer("http:", endpoint.Scheme+":", "/metrics", endpoint.Path).Replace(url)
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: endpoint.TLSConfig.InsecureSkipVerify},
	}
	DeferCleanup(transport.CloseIdleConnections)
	return func(ctx context.Context) (samples, error) {
		request := must(http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("the scrape got %s", response.Status)
		}
		scraped := samples{}
		for _, line := range regexp.MustCompile(`(?m)^([a-z].*) (\S+)$`).FindAllStringSubmatch(string(body), -1) {
			scraped[line[1]] = must(strconv.ParseFloat(line[2], 64))
		}
		return scraped, err
	}
}
