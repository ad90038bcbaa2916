package diagnostics

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	// Anyone who reaches the port can cause a review, so reviews have a rate limit.
	reviewsPerSecond = 5
	reviewBurst      = 30
	reviewTimeout    = 10 * time.Second
	maxTokenBytes    = 32 << 10

	// Only admissions are remembered, so that unknown callers cannot evict a scraper from the cache.
	admittedFor = time.Minute
	maxAdmitted = 256
)

// guard admits those whom the API server authenticates and allows the request's
// path. controller-runtime has such a filter too, but it links in the API
// server's libraries, which cost 20 MiB of memory.
type guard struct {
	tokens   authenticationclient.TokenReviewInterface
	access   authorizationclient.SubjectAccessReviewInterface
	reviews  flowcontrol.PassiveRateLimiter
	admitted *cache.LRUExpireCache
}

func newGuard(config *rest.Config, client *http.Client) (metricsserver.Filter, error) {
	authentication, err := authenticationclient.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	authorization, err := authorizationclient.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	g := &guard{
		tokens:   authentication.TokenReviews(),
		access:   authorization.SubjectAccessReviews(),
		reviews:  flowcontrol.NewTokenBucketPassiveRateLimiter(reviewsPerSecond, reviewBurst),
		admitted: cache.NewLRUExpireCache(maxAdmitted),
	}
	return g.filter, nil
}

func (g *guard) filter(log logr.Logger, next http.Handler) (http.Handler, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, err := g.decide(r)
		if err != nil && r.Context().Err() == nil {
			log.Error(err, "Cannot check who asks for diagnostics. "+
				"Let the manager create TokenReviews and SubjectAccessReviews, or set --insecure-diagnostics")
		}
		if status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
			return
		}
		next.ServeHTTP(w, r)
	}), nil
}

// decide returns http.StatusOK, or the status with which to refuse the request.
func (g *guard) decide(r *http.Request) (int, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" || len(token) > maxTokenBytes {
		return http.StatusUnauthorized, nil
	}
	action := authorizationv1.NonResourceAttributes{Path: r.URL.Path, Verb: strings.ToLower(r.Method)}
	key := struct {
		token  [sha256.Size]byte
		action authorizationv1.NonResourceAttributes
	}{sha256.Sum256([]byte(token)), action}

	if _, ok := g.admitted.Get(key); ok {
		return http.StatusOK, nil
	}
	if !g.reviews.TryAccept() {
		return http.StatusTooManyRequests, nil
	}
	status, err := g.review(r.Context(), token, action)
	if status == http.StatusOK {
		g.admitted.Add(key, nil, admittedFor)
	}
	return status, err
}

func (g *guard) review(ctx context.Context, token string, action authorizationv1.NonResourceAttributes) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	// At a high log level client-go prints request bodies, and this one holds the token.
	ctx = logr.NewContext(ctx, logr.Discard())

	tokenReview := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	who, err := g.tokens.Create(ctx, tokenReview, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable, fmt.Errorf("reviewing a token: %w", err)
	}
	if !who.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}

	user := who.Status.User
	extra := make(map[string]authorizationv1.ExtraValue, len(user.Extra))
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	may, err := g.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra, NonResourceAttributes: &action,
	}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable, fmt.Errorf("reviewing the access of %s: %w", user.Username, err)
	}
	if !may.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
