package takeover_test

import (
	"encoding/base64"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

func deployment() *appsv1.Deployment {
	GinkgoHelper()
	d := &appsv1.Deployment{}
	Expect(suite.Client.Get(ctx, client.ObjectKey{Namespace: stack.Namespace, Name: managerName}, d)).To(Succeed())
	return d
}

// installation is CAPZ and its ASO, but for CRDs.
func installation() env.Objects {
	GinkgoHelper()
	const webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
		metadata: {name: %s-validating-webhook-configuration},
  webhooks: [{name: stand-in.example.com, admissionReviewVersions: [v1], sideEffects: None,
    clientConfig: {url: %q, caBundle: %s},
    rules: [{apiGroups: [%s], apiVersions: ["*"], resources: ["*"], operations: [UPDATE]}]}]}`
	authority := base64.StdEncoding.EncodeToString(suite.Authority.Cert)
	objects := slices.Concat(fixture.Must(env.ReadObjects("testdata/capz.yaml")),
		parse(webhook, "capz", admission.URL+"/capz", authority, infrav1.GroupVersion.Group),
		parse(webhook, "azureserviceoperator", admission.URL+"/aso", authority,
			"resources.azure.com, network.azure.com, containerservice.azure.com"))
	for _, of := range []string{"capz", "azureserviceoperator"} {
		objects = append(objects, parse(`{apiVersion: admissionregistration.k8s.io/v1,
			kind: MutatingWebhookConfiguration, metadata: {name: %s-mutating-webhook-configuration}}`, of)...)
	}
	for _, o := range objects {
		if o.GetName() != asoLease { // ASO creates that by itself.
			o.SetLabels(map[string]string{providerLabel: "infrastructure-azure", "clusterctl.cluster.x-k8s.io": ""})
		}
	}
	return objects
}

// partsOfASO are those of the installation.
func partsOfASO() env.Objects {
	GinkgoHelper()
	return installation().Where(func(o *object) bool {
		return strings.HasPrefix(o.GetName(), "azureserviceoperator-") || o.GetName() == "aso-controller-settings"
	})
}

// installed names what exists of the installation, and of ASO's CRDs.
func installed() (names []string) {
	GinkgoHelper()
	for _, o := range installation() {
		if err := suite.Client.Get(ctx, client.ObjectKeyFromObject(o), o); err == nil {
			names = append(names, stack.Name(o))
		}
	}
	for _, crd := range asoCRDs() {
		if err := suite.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err == nil {
			names = append(names, crd.Name)
		}
	}
	return names
}

// sharedWithCapaz is what stays of an installation.
var sharedWithCapaz = []string{
	"Deployment/" + managerName,
	"ServiceAccount/capz-manager",
	"Secret/capz-manager-bootstrap-credentials",
	"Provider/infrastructure-azure",
}

// installCAPZ replaces whichever manager runs.
func installCAPZ(crds env.CRDs) {
	GinkgoHelper()
	suite.StopControllers()
	capazRuns = false
	certificates := env.SchemalessCRD("cert-manager.io", "Certificate", "v1")
	providers := env.SchemalessCRD(providerKind.Group, providerKind.Kind, providerKind.Version)
	Expect(suite.InstallCRDs(ctx, crds, asoCRDs(), providers, certificates)).To(Succeed())
	Expect(suite.Delete(ctx, installation()[0])).To(Succeed())
	Expect(suite.Apply(ctx, installation()...)).To(Succeed())
	play()
}

func withWebhook(crd *apiextensionsv1.CustomResourceDefinition) {
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "cert-manager.io/inject-ca-from", "capz-system/capz-serving-cert")
	conversion.Converts(crd)
}

func component(name string) *object {
	GinkgoHelper()
	o := named(installation(), "Deployment", name)
	Expect(suite.Client.Get(ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
	return o
}
