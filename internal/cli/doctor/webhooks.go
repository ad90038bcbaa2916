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
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// service is the port of a Service at which the API server calls a webhook.
type service struct {
	client.ObjectKey
	port int32
}

func serviceAt(namespace, name string, port *int32) service {
	return service{client.ObjectKey{Namespace: namespace, Name: name}, ptr.Deref(port, 443)}
}

// outage says why nothing answers at a Service. It is empty if something may answer.
func (c *Cluster) outage(ctx context.Context, s service) (string, error) {
	var found corev1.Service
	err := c.client.Get(ctx, s.ObjectKey, &found)
	if apierrors.IsNotFound(err) {
		return fmt.Sprintf("Service %s does not exist", s.ObjectKey), nil
	}
	if err != nil || found.Spec.Type == corev1.ServiceTypeExternalName {
		return "", err
	}
	i := slices.IndexFunc(found.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == s.port })
	if i < 0 {
		return fmt.Sprintf("Service %s has no port %d", s.ObjectKey, s.port), nil
	}
	// CAPZ's Service selects capaz's pods too, which are ready but lack the port.
	hasPort := func(p discoveryv1.EndpointPort) bool { return ptr.Deref(p.Name, "") == found.Spec.Ports[i].Name }
	isReady := func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }
	served := false
	sliceKind := discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice")
	err = installation.Each(ctx, c.client, sliceKind, func(slice *discoveryv1.EndpointSlice) {
		served = served || slices.ContainsFunc(slice.Ports, hasPort) && slices.ContainsFunc(slice.Endpoints, isReady)
	}, client.InNamespace(s.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: s.Name})
	if err != nil || served {
		return "", err
	}
	return fmt.Sprintf("no ready pod serves port %d of Service %s", s.port, s.ObjectKey), nil
}

// webhookRemedy returns the remedy for a webhook that CAPZ or its ASO has left, or else the given one.
func (d *doctor) webhookRemedy(s service, otherwise string) string {
	ofCAPZ := s.Name == installation.WebhookService || strings.HasPrefix(s.Name, installation.ASOPrefix)
	if ofCAPZ && !d.capzInCharge() {
		return "If CAPZ is being or has been replaced, run `capaz takeover`. If not, start what serves the webhook"
	}
	return otherwise
}

// checkConversion finds the CRDs whose conversion webhook does not answer.
func (d *doctor) checkConversion(ctx context.Context) error {
	crds, err := d.crds()
	findings, errs := parallel.Map(crds, func(c crd) ([]Finding, error) { return d.conversionFindings(ctx, c) })
	d.findings = append(d.findings, slices.Concat(findings...)...)
	return errors.Join(err, errors.Join(errs...))
}

func (d *doctor) conversionFindings(ctx context.Context, c crd) ([]Finding, error) {
	hook := c.Spec.Conversion.Webhook
	if hook == nil || hook.ClientConfig == nil {
		return nil, nil
	}
	failure, readErr := d.conversionFailure(ctx, c)
	var (
		target    service
		outage    string
		outageErr error
	)
	if s := hook.ClientConfig.Service; s != nil {
		target = serviceAt(s.Namespace, s.Name, s.Port)
		outage, outageErr = d.outage(ctx, target)
	}
	err := errors.Join(readErr, outageErr)
	if failure != "" && outage == "" {
		missing, listErr := d.missingCRDs(ctx, c)
		if len(missing) > 0 {
			message := "its objects cannot be converted without the CRDs that they refer to: " + text.Several(missing)
			const remedy = "Install those CRDs again. For Azure's kinds, apply capaz's release or config/default"
			return []Finding{newFinding(Error, "ReferredCRDMissing", crdObject(c.Name), message, remedy)}, err
		}
		err = errors.Join(err, listErr)
	}
	remedy := d.webhookRemedy(target, "Start what serves the webhook, and check its certificate and the CRD's caBundle")
	switch {
	case failure != "", outage != "" && len(c.Spec.Versions) > 1:
		message := cmp.Or(outage, failure)
		return []Finding{newFinding(Error, "ConversionFailing", crdObject(c.Name), message, remedy)}, err
	case outage != "":
		message := outage + ", which will matter once the CRD has a second version"
		return []Finding{newFinding(Warning, "ConversionUnserved", crdObject(c.Name), message, remedy)}, err
	}
	return nil, err
}

// conversionFailure reads one object at two versions, and says what failed. The object is stored at only one of them,
// so the API server has to call the webhook.
func (d *doctor) conversionFailure(ctx context.Context, c crd) (string, error) {
	served := c.servedKinds()
	for _, kind := range served[:min(2, len(served))] {
		err := d.rest.Get().AbsPath("apis", kind.Group, kind.Version).
			NamespaceIfScoped(d.namespace, d.namespace != "" && c.Spec.Scope == apiextensionsv1.NamespaceScoped).
			Resource(c.Spec.Names.Plural).Param("limit", "1").Timeout(2 * proxyTimeout).MaxRetries(0).Do(ctx).Error()
		switch {
		case err == nil:
		case errors.Is(err, context.DeadlineExceeded), apierrors.IsTimeout(err):
			return "reading an object at " + kind.Version + " takes too long", nil
		case strings.Contains(err.Error(), "conversion webhook"):
			// The error is not shown, because it quotes the webhook's URL and answer, which may hold anything.
			return "the webhook fails when an object is read at " + kind.Version, nil
		default:
			return "", err
		}
	}
	return "", nil
}

// checkAdmission finds the admission webhooks that refuse writes to Azure's clusters because they do not answer.
func (d *doctor) checkAdmission(ctx context.Context) error {
	type route struct {
		configuration Object
		service       service
	}
	hooksOn := map[route]int{}
	var errs []error
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		// One Go type serves both kinds, because they agree on every field that is read here.
		count := func(c *admissionv1.ValidatingWebhookConfiguration) {
			for _, hook := range c.Webhooks {
				if s := hook.ClientConfig.Service; s != nil && canBlockAzure(hook) {
					hooksOn[route{objectOf(kind, c), serviceAt(s.Namespace, s.Name, s.Port)}]++
				}
			}
		}
		errs = append(errs, installation.Each(ctx, d.client, admissionv1.SchemeGroupVersion.WithKind(kind), count))
	}
	for r, count := range hooksOn {
		outage, err := d.outage(ctx, r.service)
		errs = append(errs, err)
		if outage == "" {
			continue
		}
		const remedy = "Start what serves the webhook, or delete the configuration if that was uninstalled"
		d.add(Error, "WebhookFailsClosed", r.configuration,
			fmt.Sprintf("%s, so writes are refused by %s", outage, plural(count, "webhook")),
			d.webhookRemedy(r.service, remedy))
	}
	return errors.Join(errs...)
}

// canBlockAzure reports whether a webhook fails closed, and covers a resource that clusters in Azure depend on.
func canBlockAzure(hook admissionv1.ValidatingWebhook) bool {
	if ptr.Deref(hook.FailurePolicy, admissionv1.Fail) != admissionv1.Fail {
		return false
	}
	for _, rule := range hook.Rules {
		for _, group := range rule.APIGroups {
			affects := func(resource string) bool { return affectsAzure(group, resource) }
			if slices.ContainsFunc(rule.Resources, affects) {
				return true
			}
		}
	}
	return false
}
