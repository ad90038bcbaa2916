package identity

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// ConsentError says that a credential may be used only once a Secret has been annotated. It wraps a halt.
type ConsentError struct {
	// Cause is the message without its remedy.
	Cause string
	// Secret is where the consent goes, and Namespaces are those that need it.
	Secret     types.NamespacedName
	Namespaces []string
	// Create is set for a reservation that no manager has stored yet.
	Create bool
}

func (e *ConsentError) Error() string { return e.Cause + "; to give the consent, run: " + e.Command() }

func (e *ConsentError) Unwrap() error {
	return outcome.Block(infrav1.WaitingForConsentReason, "%s", e.Error())
}

// Command gives the consent, and takes none away. Its words are names that Kubernetes accepts, and need no quotes.
func (e *ConsentError) Command() string {
	kubectl := "kubectl -n " + e.Secret.Namespace
	words := []string{kubectl, "annotate secret", e.Secret.Name}
	for _, namespace := range e.Namespaces {
		words = append(words, infrav1.ConsentAnnotationPrefix+namespace+"="+namespace)
	}
	command := strings.Join(words, " ")
	if e.Create {
		return fmt.Sprintf("%s create secret generic %s; %s", kubectl, e.Secret.Name, command)
	}
	return command
}

// Give does to the Secret in memory what Command does.
func (e *ConsentError) Give(secret metav1.Object) {
	annotations := secret.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	for _, namespace := range e.Namespaces {
		if !listed(annotations, namespace) {
			key := infrav1.ConsentAnnotationPrefix + namespace
			annotations[key] = strings.Join(append(parseNamespaces(annotations[key]), namespace), ",")
		}
	}
	secret.SetAnnotations(annotations)
}

// Consents reports whether a namespace may use a Secret. The Secret's own always may.
func Consents(secret metav1.Object, namespace string) bool {
	return namespace == secret.GetNamespace() || listed(secret.GetAnnotations(), namespace)
}

func listed(annotations map[string]string, namespace string) bool {
	for key, value := range annotations {
		if !strings.HasPrefix(key, infrav1.ConsentAnnotationPrefix) {
			continue
		}
		// Among names, a star is more likely a bullet than a wish to allow all.
		names := parseNamespaces(value)
		if slices.Contains(names, namespace) || slices.Equal(names, []string{"*"}) {
			return true
		}
	}
	return false
}

// limited reports whether a Secret has any consent annotation, even an empty one.
func limited(annotations map[string]string) bool {
	for key := range annotations {
		if strings.HasPrefix(key, infrav1.ConsentAnnotationPrefix) {
			return true
		}
	}
	return false
}

// parseNamespaces reads a list as people type it: with commas, semicolons, spaces or lines, or as JSON or YAML.
func parseNamespaces(list string) (names []string) {
	separates := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) ||
			strings.ContainsRune(",;，、[]", r)
	}
	for _, line := range strings.FieldsFunc(list, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		names = append(names, strings.FieldsFunc(strings.ToLower(line), separates)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "-" })
}

// requesters are the two namespaces that want a credential, and both need the consent. The referrer needs it because
// it chooses where the credential is sent, and sees its faults. The user needs its own because the referrer writes
// allowedNamespaces, and could otherwise pass its consent on.
type requesters struct {
	// referrer is the namespace of the identity, or of the Secret in ASO's format, that names the credential.
	referrer string
	// user is the namespace of the object that is to sign in.
	user string
}

func (a requesters) except(namespace string) []string {
	return slices.DeleteFunc(slices.Compact([]string{a.referrer, a.user}),
		func(n string) bool { return n == namespace })
}

// secretConsent checks the use of an identity's Secret, which has no annotations if it is missing. A refusal
// depends only on what the requesters have written, so that it tells them nothing of the Secret.
func secretConsent(key types.NamespacedName, annotations map[string]string, a requesters) error {
	if key.Namespace == a.referrer {
		return nil // The Secret's owner also writes the identity's allowedNamespaces.
	}
	needing := a.except(key.Namespace)
	if !slices.ContainsFunc(needing, func(namespace string) bool { return !listed(annotations, namespace) }) {
		return nil
	}
	return &ConsentError{
		Cause:  fmt.Sprintf("Secret %s, if it exists, lacks its owner's consent", shortKey(key)),
		Secret: key, Namespaces: needing,
	}
}
