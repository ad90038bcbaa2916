package azuresim

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	discoveryPath = "v2.0/.well-known/openid-configuration"
	tokenPath     = "oauth2/v2.0/token"
)

func (s *Simulator) serveEntra(cloud Cloud, request *http.Request, body []byte) *reply {
	tenant, path, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	base := "https://" + cloud.Authority + "/" + tenant + "/"
	switch {
	case path == "discovery/instance":
		return discoverInstance(request.URL.Query().Get("authorization_endpoint"))
	case path == discoveryPath:
		defer s.enter()()
		if refused := s.checkTenant(tenant); refused != nil {
			return refused
		}
		return newReply(http.StatusOK, Resource{
			"issuer":                 base + "v2.0",
			"authorization_endpoint": base + "oauth2/v2.0/authorize",
			"token_endpoint":         base + tokenPath,
		})
	case path == tokenPath && request.Method == http.MethodPost:
		form, _ := url.ParseQuery(string(body)) // what cannot be read counts as missing
		signIn := SignIn{
			Host:     cloud.Authority,
			TenantID: tenant,
			ClientID: form.Get("client_id"),
			Method:   methodOf(form),
		}
		for scope := range strings.FieldsSeq(form.Get("scope")) {
			if resource, ok := strings.CutSuffix(scope, "/.default"); ok {
				signIn.Resource = resource
			}
		}
		return s.signIn(signIn, request, func() *reply { return s.grant(cloud, signIn, form, base+tokenPath) })
	}
	return newReply(http.StatusNotFound, nil)
}

func discoverInstance(authorizationEndpoint string) *reply {
	endpoint, err := url.Parse(authorizationEndpoint)
	if err == nil {
		if cloud, ok := cloudAt(endpoint.Host); ok {
			tenant, _, _ := strings.Cut(strings.TrimPrefix(endpoint.Path, "/"), "/")
			return newReply(http.StatusOK, Resource{
				"tenant_discovery_endpoint": "https://" + cloud.Authority + "/" + tenant + "/" + discoveryPath,
				"metadata": []Resource{{
					"preferred_network": cloud.Authority,
					"preferred_cache":   cloud.Authority,
					"aliases":           []string{cloud.Authority},
				}},
			})
		}
	}
	return newReply(http.StatusBadRequest, Resource{
		"error":             "invalid_instance",
		"error_description": "AADSTS50049: Unknown or invalid instance.",
		"error_codes":       []int{50049},
	})
}

// signIn runs a request for a token past the hooks and faults, and logs it.
func (s *Simulator) signIn(entry SignIn, raw *http.Request, handle func() *reply) *reply {
	request := Request{
		Host:      entry.Host,
		Method:    raw.Method,
		Type:      Tokens,
		ClientID:  entry.ClientID,
		UserAgent: raw.UserAgent(),
	}
	s.runHooks(beforeRequest, request)
	if s.hang(raw.Context(), request) {
		return nil
	}
	leave := s.enter()
	answer := s.withFaults(request, handle)
	entry.Time = s.now
	if answer != nil {
		entry.Status = answer.status
		entry.Code = answer.code
	}
	s.journal.signIns = append(s.journal.signIns, entry)
	leave()
	request.Time = entry.Time
	request.Status = entry.Status
	request.Code = entry.Code
	s.runHooks(afterRequest, request)
	return answer
}

func (s *Simulator) checkTenant(tenant string) *reply {
	switch {
	case s.directory.tenants[key(tenant)]:
		return nil
	case guidPattern.MatchString(tenant) || strings.Contains(tenant, "."):
		return s.aadsts(http.StatusBadRequest, "invalid_tenant", 90002,
			"Tenant '%s' not found. Check to make sure you have the "+
				"correct tenant ID and are signing into the correct cloud.", tenant)
	}
	return s.aadsts(http.StatusBadRequest, "invalid_tenant", 900023,
		"Specified tenant identifier '%s' is neither a valid DNS name, nor a valid external domain.", tenant)
}

func (s *Simulator) grant(cloud Cloud, signIn SignIn, form url.Values, endpoint string) *reply {
	if refused := s.checkTenant(signIn.TenantID); refused != nil {
		return refused
	}
	p := s.directory.principals[key(signIn.ClientID)]
	secret := form.Get("client_secret")
	assertion := form.Get("client_assertion")
	deny := func(code int, message string) *reply {
		return s.aadsts(http.StatusUnauthorized, "invalid_client", code, message, signIn.ClientID)
	}
	switch method := signIn.Method; {
	case form.Get("grant_type") != "client_credentials":
		return s.aadsts(http.StatusBadRequest, "unsupported_grant_type", 70003,
			"The app requested an unsupported grant type.")
	case p.TenantID != key(signIn.TenantID):
		return s.aadsts(http.StatusBadRequest, "unauthorized_client", 700016,
			"Application with identifier '%s' was not found in "+
				"the directory '%s'. You may have sent your authentication request to the wrong tenant.",
			signIn.ClientID, signIn.TenantID)
	case method == WithSecret && slices.Contains(p.ExpiredSecrets, secret):
		return deny(7000222, "The provided client secret keys for app '%s' are expired.")
	case method == WithSecret && !slices.Contains(p.Secrets, secret):
		return deny(7000215,
			"Invalid client secret provided. Ensure the secret being sent in the request is the client secret "+
				"value, not the client secret ID, for a secret added to app '%s'.")
	case method == WithCertificate && !signedBy(p, assertion, endpoint):
		return deny(700027,
			"The certificate used to sign the client assertion is not registered on application '%s', or has expired.")
	case method == WithFederatedToken && !slices.Contains(p.FederatedTokens, assertion):
		return deny(70021, "No matching federated identity record found for presented assertion on application '%s'.")
	case !cloud.accepts(signIn.Resource) && signIn.Resource != AKSAudience:
		return s.aadsts(http.StatusBadRequest, "invalid_resource", 500011,
			"The resource principal named %s was not found in the tenant named %s.", signIn.Resource, signIn.TenantID)
	}
	value, lifetime := s.issueToken(p.TenantID, p.ClientID, signIn.Resource)
	return newReply(http.StatusOK,
		Resource{"access_token": value, "token_type": "Bearer", "expires_in": wholeSeconds(lifetime)})
}

// aadsts has new identifiers and a time in every message, as Entra's errors do.
func (s *Simulator) aadsts(status int, kind string, code int, format string, args ...any) *reply {
	trace := s.newGUID()
	correlation := s.newGUID()
	at := s.now.UTC().Format("2006-01-02 15:04:05Z")
	name := "AADSTS" + strconv.Itoa(code)
	r := newReply(status, Resource{
		"error": kind, "error_codes": []int{code}, "timestamp": at, "trace_id": trace, "correlation_id": correlation,
		"error_description": fmt.Sprintf("%s: %s Trace ID: %s Correlation ID: %s Timestamp: %s",
			name, fmt.Sprintf(format, args...), trace, correlation, at),
	})
	r.code = name
	return r
}

func methodOf(form url.Values) SignInMethod {
	if !form.Has("client_assertion") {
		return WithSecret
	}
	if header := jwtPart(form.Get("client_assertion"), 0); header["x5t#S256"] != nil || header["x5t"] != nil {
		return WithCertificate
	}
	return WithFederatedToken
}

func jwtPart(jwt string, index int) Resource {
	var part Resource
	if parts := strings.Split(jwt, "."); len(parts) == 3 {
		decoded, err := base64.RawURLEncoding.DecodeString(parts[index])
		if err != nil || json.Unmarshal(decoded, &part) != nil {
			return nil
		}
	}
	return part
}

func signedBy(p Principal, jwt, endpoint string) bool {
	claims := jwtPart(jwt, 1)
	dot := strings.LastIndex(jwt, ".")
	signature, err := base64.RawURLEncoding.DecodeString(jwt[dot+1:])
	audiences := append(claims.texts("aud"), claims.Text("aud"))
	if err != nil || !slices.Contains(audiences, endpoint) || !claims.is("iss", p.ClientID) ||
		!claims.is("sub", p.ClientID) {
		return false
	}
	digest := sha256.Sum256([]byte(jwt[:dot]))
	return slices.ContainsFunc(p.Certificates, func(certificate *x509.Certificate) bool {
		public, ok := certificate.PublicKey.(*rsa.PublicKey)
		if !ok || time.Now().After(certificate.NotAfter) {
			return false
		}
		if jwtPart(jwt, 0).is("alg", "PS256") {
			return rsa.VerifyPSS(public, crypto.SHA256, digest[:], signature, nil) == nil
		}
		return rsa.VerifyPKCS1v15(public, crypto.SHA256, digest[:], signature) == nil
	})
}

// serveManagedIdentity is the endpoint that IDENTITY_ENDPOINT names.
func (s *Simulator) serveManagedIdentity(request *http.Request) *reply {
	query := request.URL.Query()
	signIn := SignIn{
		Host:     request.Host,
		ClientID: query.Get("client_id"),
		Method:   WithManagedIdentity,
		Resource: query.Get("resource"),
	}
	identity, found := s.managedIdentity(signIn.ClientID, query.Get("mi_res_id"))
	if found {
		signIn.TenantID = identity.TenantID
		signIn.ClientID = identity.ClientID
	}
	return s.signIn(signIn, request, func() *reply {
		switch {
		case request.Header.Get("X-Identity-Header") != IdentityHeader:
			return newReply(http.StatusUnauthorized,
				Resource{"statusCode": 401, "message": "X-IDENTITY-HEADER is missing or wrong."})
		case !found:
			return newReply(http.StatusBadRequest,
				Resource{"statusCode": 400, "message": "Unable to load the proper Managed Identity."})
		}
		value, lifetime := s.issueToken(identity.TenantID, identity.ClientID, signIn.Resource)
		return newReply(http.StatusOK, Resource{
			"access_token": value, "token_type": "Bearer", "resource": signIn.Resource, "client_id": identity.ClientID,
			"expires_on": strconv.FormatInt(time.Now().Add(lifetime).Unix(), 10),
		})
	})
}

func (s *Simulator) managedIdentity(clientID, resourceID string) (Principal, bool) {
	defer s.enter()()
	for _, p := range s.directory.principals {
		named := clientID != "" && strings.EqualFold(p.ClientID, clientID) ||
			resourceID != "" && strings.EqualFold(p.ResourceID, resourceID)
		if p.ManagedIdentity && named || p.SystemAssigned && (named || clientID+resourceID == "") {
			return p, true
		}
	}
	return Principal{}, false
}
