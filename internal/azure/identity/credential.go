package identity

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// credentialFactory makes a credential that has no token yet.
type credentialFactory func() (azcore.TokenCredential, error)

// decode turns a raw credential into a factory of the SDK's credentials, and notes in the login what it finds.
// Instance discovery is always off: it would ask the public cloud about the authority, whichever cloud that is in.
func (r *Resolver) decode(
	ctx context.Context, login *Login, raw rawCredential, cloud arm.Cloud,
) (credentialFactory, error) {
	options := r.options.Connector.ClientOptions()
	options.Cloud.ActiveDirectoryAuthorityHost = cloud.Authority
	options.PerCallPolicies = append(options.PerCallPolicies, exchangeRecorder{})
	if r.signsInAsOperator(raw) {
		return r.operatorFactory(raw.tenantID, options), nil
	}

	switch raw.kind {
	case infrav1.ServicePrincipal, infrav1.ManualServicePrincipal:
		secret, err := parseClientSecret(raw)
		if err != nil {
			return nil, err
		}
		login.secret = func() string { return secret }
		return func() (azcore.TokenCredential, error) {
			return fromSDK(azidentity.NewClientSecretCredential(raw.tenantID, raw.clientID, secret,
				&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true}))
		}, nil

	case infrav1.ServicePrincipalCertificate:
		return r.certificateFactory(ctx, login, raw, certificateOptions{ClientOptions: options})

	case infrav1.UserAssignedIdentityCredential:
		file, err := parseDataplaneFile(raw, cloud)
		if err != nil {
			return nil, err
		}
		login.TenantID = cmp.Or(login.TenantID, file.TenantID)
		raw.tenantID = file.TenantID
		raw.clientID = file.ClientID
		raw.content = []byte(file.Certificate)
		raw.origin = "client_secret in " + raw.origin
		options.Cloud.ActiveDirectoryAuthorityHost = file.Authority
		// Entra knows these certificates by their issuer, so it needs the chain.
		withChain := certificateOptions{ClientOptions: options, SendCertificateChain: true}
		return r.certificateFactory(ctx, login, raw, withChain)

	case infrav1.WorkloadIdentity:
		// The SDK's own workload credential would keep a refused token for ten minutes.
		token := func(context.Context) (string, error) { return r.federatedToken() }
		return func() (azcore.TokenCredential, error) {
			return fromSDK(azidentity.NewClientAssertionCredential(raw.tenantID, raw.clientID, token,
				&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true}))
		}, nil

	case infrav1.UserAssignedMSI:
		return func() (azcore.TokenCredential, error) {
			return fromSDK(newManagedIdentity(raw.clientID, options))
		}, nil
	}
	return nil, outcome.Block(infrav1.InvalidIdentityReason,
		"spec.type is %q, which this release does not know; use a type such as WorkloadIdentity or ServicePrincipal",
		shortName(string(raw.kind)))
}

func parseClientSecret(raw rawCredential) (string, error) {
	secret := decodeText(raw.content)
	switch {
	case secret == "":
		return "", raw.invalid("is empty; store the application's client secret there")
	case strings.Contains(secret, pemStart):
		return "", raw.invalid("holds a certificate; use it with an identity of type ServicePrincipalCertificate")
	case strings.ContainsFunc(secret, unicode.IsControl) || !utf8.ValidString(secret):
		return "", raw.invalid("holds several lines or binary data; store only the application's client secret there")
	}
	return secret, nil
}

type certificateOptions = azidentity.ClientCertificateCredentialOptions

func (r *Resolver) certificateFactory(
	ctx context.Context, login *Login, raw rawCredential, options certificateOptions,
) (credentialFactory, error) {
	c, err := r.parseCertificate(ctx, raw)
	if problem, ok := errors.AsType[contentError](err); ok {
		return nil, raw.invalid("%v", problem)
	}
	if err != nil {
		return nil, err
	}
	login.expires = c.leaf.NotAfter
	options.DisableInstanceDiscovery = true
	return func() (azcore.TokenCredential, error) {
		return fromSDK(azidentity.NewClientCertificateCredential(raw.tenantID, raw.clientID, c.chain, c.key, &options))
	}, nil
}

// fromSDK takes the results of one of the SDK's constructors, and makes a halt of its error.
func fromSDK(credential azcore.TokenCredential, err error) (azcore.TokenCredential, error) {
	if err != nil {
		return nil, outcome.Block(infrav1.InvalidIdentityReason,
			"no credential can be made of it: %s Correct the identity, or use another type", arm.Summarize(err.Error()))
	}
	return credential, nil
}
