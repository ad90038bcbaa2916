package identity

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The keys of ASO's Secrets.
const (
	asoSubscription = "AZURE_SUBSCRIPTION_ID"
	asoTenant       = "AZURE_TENANT_ID"
	asoClient       = "AZURE_CLIENT_ID"
	asoClientSecret = "AZURE_CLIENT_SECRET"
	asoCertificate  = "AZURE_CLIENT_CERTIFICATE"
	asoPassword     = "AZURE_CLIENT_CERTIFICATE_PASSWORD"
	asoMode         = "AUTH_MODE"
	asoUseWorkload  = "USE_WORKLOAD_IDENTITY_AUTH"
	asoAuthority    = "AZURE_AUTHORITY_HOST"
	asoEndpoint     = "AZURE_RESOURCE_MANAGER_ENDPOINT"
	asoAudience     = "AZURE_RESOURCE_MANAGER_AUDIENCE"
)

// asoSecret is a Secret in ASO's format. One that does not exist has no data.
type asoSecret struct {
	key         types.NamespacedName
	data        map[string][]byte
	annotations map[string]string
	exists      bool
	// global Secrets choose the way to sign in by other rules.
	global bool
}

func newASOSecret(key types.NamespacedName, secret *corev1.Secret) asoSecret {
	return asoSecret{key: key, data: secret.Data, annotations: secret.Annotations, exists: secret.Name != ""}
}

func (s asoSecret) text(key string) string { return decodeText(s.data[key]) }

// ambient returns the ambient credential that the Secret names. It is zero if the Secret cannot be used.
func (s asoSecret) ambient() ambient {
	raw, _ := s.credential()
	return raw.ambient
}

// consent checks a namespace's use of the global settings, which are open to all unless they are limited.
func (s asoSecret) consent(namespace string) error {
	if !limited(s.annotations) || namespace == s.key.Namespace || listed(s.annotations, namespace) {
		return nil
	}
	return &ConsentError{
		Cause: fmt.Sprintf("there is no Secret %s here, and %s is limited to other namespaces",
			ASONamespaceSecret, asoGlobalSecret),
		Secret: s.key, Namespaces: []string{namespace},
	}
}

// ASOCredential is what a Secret in ASO's format says of whom to sign in as.
type ASOCredential struct {
	Type                   infrav1.IdentityType
	ClientID, Subscription string
}

// DescribeASO reads such a Secret without signing in. The global one is ASO's own settings.
func DescribeASO(secret *corev1.Secret, global bool) (ASOCredential, error) {
	s := newASOSecret(types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}, secret)
	s.global = global
	raw, err := s.credential()
	return ASOCredential{Type: raw.kind, ClientID: s.text(asoClient), Subscription: s.text(asoSubscription)}, err
}

// credential reads the Secret by ASO's rules. It does not quote a bad value, which may be a secret under the wrong key.
func (s asoSecret) credential() (rawCredential, error) {
	for _, key := range []string{asoSubscription, asoTenant, asoClient} {
		if !wellFormedID.MatchString(s.text(key)) {
			return rawCredential{}, outcome.Block(infrav1.InvalidCredentialReason,
				"key %s of Secret %s is missing or malformed; store the ID there", key, shortKey(s.key))
		}
	}
	raw := rawCredential{
		kind:      infrav1.WorkloadIdentity,
		tenantID:  s.text(asoTenant),
		clientID:  s.text(asoClient),
		namespace: s.key.Namespace,
	}
	readKey := func(key string) {
		raw.origin = fmt.Sprintf("key %s of Secret %s", key, shortKey(s.key))
		raw.content = s.data[key]
	}
	useWorkload, _ := strconv.ParseBool(s.text(asoUseWorkload))

	switch mode := strings.ToLower(s.text(asoMode)); {
	case s.global && useWorkload:
	case s.selects(asoClientSecret):
		raw.kind = infrav1.ServicePrincipal
		readKey(asoClientSecret)
	case s.selects(asoCertificate):
		raw.kind = infrav1.ServicePrincipalCertificate
		raw.password = s.data[asoPassword]
		readKey(asoCertificate)
	case s.global, mode == "podidentity":
		raw.kind = infrav1.UserAssignedMSI
	case mode != "" && mode != "workloadidentity":
		readKey(asoMode)
		return rawCredential{}, raw.invalid("is neither workloadidentity nor podidentity; correct it, or remove it")
	}
	raw.ambient = ambientClient(raw.kind, raw.clientID)
	if signsInAsManager(raw.kind) && raw.ambient.isZero() {
		readKey(asoClient)
		return rawCredential{}, raw.invalid("is malformed; store the client ID there, in the form %s", guidExample)
	}
	return raw, nil
}

// selects reports whether a key decides the way to sign in. An empty key does so only if no other key does, and never
// in the global Secret, which has every key and leaves the unused ones empty.
func (s asoSecret) selects(key string) bool {
	if s.text(key) != "" {
		return true
	}
	_, found := s.data[key]
	return found && !s.global && s.text(asoClientSecret)+s.text(asoCertificate)+s.text(asoMode) == ""
}
