package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// service is where the API server calls a webhook.
type service struct {
	client.ObjectKey
	port int32
}

func serviceAt(namespace, name string, port *int32) service {
	return service{client.ObjectKey{Namespace: namespace, Name: name}, ptr.Deref(port, 443)}
}

// outage says why nothing answers at a Service, or is empty.
func (c *Cluster) outage(ctx context.Context, s service) (string, error) {
	var found corev1.Service
	if err := c.client.Get(ctx, s.ObjectKey, &found); apierrors.IsNotFound(err) {
		return fmt.Sprintf("Service %s does not exist", s.ObjectKey), nil
	} else if err != nil || found.Spec.Type == corev1.ServiceTypeExternalName {
		return "", err
	}
	i := slices.IndexFunc(found.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == s.port })
	if i < 0 {
		return fmt.Sprintf("Service %s has no port %d", s.ObjectKey, s.port), nil
	}
	// CAPZ's Service selects capaz's pods too, which are ready and lack the port.
	hasPort := func(p discoveryv1.EndpointPort) bool { return ptr.Deref(p.Name, "") == found.Spec.Ports[i].Name }
	isReady := func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }
	backed := false
	err := installation.Each(ctx, c.client, discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"), func(slice *discoveryv1.EndpointSlice) {
		backed = backed || slices.ContainsFunc(slice.Ports, hasPort) && slices.ContainsFunc(slice.Endpoints, isReady)
	}, client.InNamespace(s.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: s.Name})
	if err != nil || backed {
		return "", err
	}
	return fmt.Sprintf("no ready pod serves port %d of Service %s", s.port, s.ObjectKey), nil
}

func (e *exam) webhookRemedy(s service, otherwise string) string {
	if (s.Name == installation.WebhookService || strings.HasPrefix(s.Name, installation.ASOPrefix)) && !e.capzInCharge() {
		return "If CAPZ is being or has been replaced, run `capaz takeover`. If not, start what serves the webhook"
	}
	return otherwise
}

func (e *exam) checkConversion(ctx context.Context) error {
	crds, err := e.crds()
	return errors.Join(err, inParallel(crds, func(c *crd) error {
		hook := c.Spec.Conversion.Webhook
		if hook == nil || hook.ClientConfig == nil {
			return nil
		}
		var at service
		var outage string
		failure, err := e.conversionFailure(ctx, *c)
		if s := hook.ClientConfig.Service; s != nil {
			var unknown error
			at = serviceAt(s.Namespace, s.Name, s.Port)
			outage, unknown = e.outage(ctx, at)
			err = errors.Join(err, unknown)
		}
		remedy := e.webhookRemedy(at, "Start what serves the webhook, and check its certificate and the CRD's caBundle")
		switch {
		case failure != "", outage != "" && len(c.Spec.Versions) > 1:
			e.found(Error, "ConversionFailing", crdObject(c.Name), cmp.Or(outage, failure), remedy)
		case outage != "":
			e.found(Warning, "ConversionUnserved", crdObject(c.Name), outage+", which will matter once the CRD has a second version", remedy)
		}
		return err
	}))
}

// conversionFailure reads one object at two versions. It is stored at one at most, so the webhook is called.
func (e *exam) conversionFailure(ctx context.Context, c crd) (string, error) {
	served := c.servedKinds()
	for _, kind := range served[:min(2, len(served))] {
		err := e.rest.Get().AbsPath("apis", kind.Group, kind.Version).
			NamespaceIfScoped(e.namespace, e.namespace != "" && c.Spec.Scope == apiextensionsv1.NamespaceScoped).
			Resource(c.Spec.Names.Plural).Param("limit", "1").Timeout(2 * relayTimeout).MaxRetries(0).Do(ctx).Error()
		switch {
		case err == nil:
		case errors.Is(err, context.DeadlineExceeded), apierrors.IsTimeout(err):
			return "reading an object at " + kind.Version + " takes too long", nil
		case strings.Contains(err.Error(), "conversion webhook"):
			// The server's words quote the webhook's URL and answer, which may hold anything.
			return "the webhook fails when an object is read at " + kind.Version, nil
		default:
			return "", err
		}
	}
	return "", nil
}

func (e *exam) checkAdmission(ctx context.Context) (err error) {
	type use struct {
		by Object
		of service
	}
	hooks := map[use]int{}
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		// The two kinds agree on every field that is read here.
		err = errors.Join(err, installation.Each(ctx, e.client, admissionv1.SchemeGroupVersion.WithKind(kind), func(c *admissionv1.ValidatingWebhookConfiguration) {
			for _, hook := range c.Webhooks {
				s := hook.ClientConfig.Service
				if s != nil && ptr.Deref(hook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail && slices.ContainsFunc(hook.Rules, ruleBearsOnAzure) {
					hooks[use{objectOf(kind, c), serviceAt(s.Namespace, s.Name, s.Port)}]++
				}
			}
		}))
	}
	for use, count := range hooks {
		outage, unknown := e.outage(ctx, use.of)
		if err = errors.Join(err, unknown); outage != "" {
			e.found(Error, "WebhookFailsClosed", use.by, fmt.Sprintf("%s, so writes are refused by %s", outage, plural(count, "webhook")),
				e.webhookRemedy(use.of, "Start what serves the webhook, or delete the configuration if that was uninstalled"))
		}
	}
	return err
}

func ruleBearsOnAzure(rule admissionv1.RuleWithOperations) bool {
	return slices.ContainsFunc(rule.APIGroups, func(group string) bool {
		return slices.ContainsFunc(rule.Resources, func(resource string) bool { return bearsOnAzure(group, resource) })
	})
}
