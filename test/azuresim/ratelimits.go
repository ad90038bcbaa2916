package azuresim

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"strconv"
	"time"
)

// limit is a token bucket's size, and what flows into it in a second.
type limit struct{ size, refill float64 }

var (
	// By subscription and principal.
	subscriptionLimits = map[string]limit{"reads": {250, 25}, "writes": {200, 10}, "deletes": {200, 10}}
	// By subscription.
	networkReads  = limit{10000, 10000.0 / 300}
	networkWrites = limit{1000, 1000.0 / 300}
	// By VM, instance or scale set, and then by subscription.
	computeLimits = map[string]struct{ each, all limit }{
		"PutVM":                 {limit{12, 4.0 / 60}, limit{1500, 500.0 / 60}},
		"UpdateVM":              {limit{12, 4.0 / 60}, limit{1500, 500.0 / 60}},
		"DeleteVM":              {limit{12, 4.0 / 60}, limit{1500, 500.0 / 60}},
		"LowCostGet":            {limit{36, 12.0 / 60}, limit{24000, 8000.0 / 60}},
		"GetOperation":          {limit{45, 15.0 / 60}, limit{15000, 5000.0 / 60}},
		"HighCostGet":           {all: limit{900, 300.0 / 60}},
		"HighCostGetVMScaleSet": {all: limit{1080, 360.0 / 60}},
	}
	// By managed cluster or agent pool, and then by subscription.
	aksPuts   = limit{20, 1.0 / 60}
	aksGets   = limit{60, 1}
	aksPolls  = limit{200, 2}
	aksOthers = limit{60, 1}
)

type bucket struct {
	tokens float64
	at     time.Time
}

// take draws a token. If there is none, wait is how long until there is. With limits off every bucket stays full.
func (s *Simulator) take(name string, l limit) (left int, wait time.Duration) {
	if !s.options.RateLimits {
		return int(l.size) - 1, 0
	}
	b := s.buckets[key(name)]
	if b == nil {
		b = &bucket{tokens: l.size, at: s.now}
		s.buckets[key(name)] = b
	}
	b.tokens = min(l.size, b.tokens+s.now.Sub(b.at).Seconds()*l.refill)
	b.at = s.now
	if b.tokens < 1 {
		return 0, time.Duration(math.Ceil((1-b.tokens)/l.refill)) * time.Second
	}
	b.tokens--
	return int(b.tokens), 0
}

func (s *Simulator) withRateLimits(c *call, handle func(*call) (*reply, *Error)) *reply {
	remaining := http.Header{}
	var answer *reply
	err := s.limitSubscription(c, remaining)
	if err == nil {
		err = s.limitProvider(c, remaining)
	}
	if err == nil {
		answer, err = handle(c)
	}
	if err != nil {
		answer = err.reply()
	}
	maps.Copy(answer.header, remaining)
	return answer
}

func (s *Simulator) limitSubscription(c *call, remaining http.Header) *Error {
	class := "writes"
	switch c.Method {
	case http.MethodGet:
		class = "reads"
	case http.MethodDelete:
		class = "deletes"
	}
	// All principals together get fifteen times the share of one.
	own := subscriptionLimits[class]
	left, wait := s.take(c.address.subscription+"/"+c.ClientID+"/"+class, own)
	remaining.Set("X-Ms-Ratelimit-Remaining-Subscription-"+class, strconv.Itoa(left))
	if wait == 0 {
		left, wait = s.take(c.address.subscription+"/"+class, limit{15 * own.size, 15 * own.refill})
		remaining.Set("X-Ms-Ratelimit-Remaining-Subscription-Global-"+class, strconv.Itoa(left))
	}
	if wait > 0 {
		return new(Throttled(wait)).about(c.Request)
	}
	return nil
}

func (s *Simulator) limitProvider(c *call, remaining http.Header) *Error {
	switch {
	case c.Type.namespace() == VirtualNetworks.namespace():
		return s.limitNetwork(c)
	case c.Type.namespace() == ManagedClusters.namespace():
		return s.limitAKS(c)
	case c.Type == VirtualMachines || c.Type == ScaleSets || c.Type == ScaleSetVMs:
		return s.limitCompute(c, remaining)
	}
	return nil
}

func (s *Simulator) limitNetwork(c *call) *Error {
	name, l := "/network/reads", networkReads
	if c.IsWrite() {
		name, l = "/network/writes", networkWrites
	}
	if _, wait := s.take(c.address.subscription+name, l); wait > 0 {
		return new(NetworkThrottled(wait))
	}
	return nil
}

func (s *Simulator) limitCompute(c *call, remaining http.Header) *Error {
	policy := computePolicy(c)
	limits := computeLimits[policy]
	if c.address.name != "" {
		left, wait := s.take(c.ID+"/"+policy, limits.each)
		remaining.Set("X-Ms-Ratelimit-Remaining-Resource", fmt.Sprintf("Microsoft.Compute/%sResource;%d", policy, left))
		if wait > 0 {
			return new(ComputeThrottled(policy+"Resource", wait))
		}
	}
	if _, wait := s.take(c.address.subscription+"/"+policy, limits.all); wait > 0 {
		return new(ComputeThrottled(policy+"SubscriptionMaximum", wait))
	}
	return nil
}

// NetworkThrottled is Network's 429 for its reads or its writes in a subscription.
func NetworkThrottled(retryAfter time.Duration) Error {
	err := refusal(http.StatusTooManyRequests, "TooManyRequests",
		"Too many requests have been received for this subscription.")
	err.RetryAfter = retryAfter
	return *err
}

// ComputeThrottled is Compute's 429. The name of the policy ends in Resource or in SubscriptionMaximum.
func ComputeThrottled(policy string, retryAfter time.Duration) Error {
	err := refusal(http.StatusTooManyRequests, "OperationNotAllowed",
		"The server rejected the request because too many requests have been received for this subscription.")
	err.RetryAfter = retryAfter
	return *err.withDetail("TooManyRequests", `{"operationGroup":"%s"}`, policy)
}

func (s *Simulator) limitAKS(c *call) *Error {
	name := c.address.subscription + "/aks"
	l := aksOthers
	switch {
	case c.Poll:
		name += "/polls"
		l = aksPolls
	case c.Method == http.MethodPut && (c.Type == ManagedClusters || c.Type == AgentPools):
		name = c.ID + "/put"
		l = aksPuts
	case c.Method == http.MethodGet && c.Type == ManagedClusters && c.address.name != "":
		name = c.ID + "/get"
		l = aksGets
	}
	_, wait := s.take(name, l)
	if wait == 0 {
		return nil
	}
	err := unwrapped(refusal(http.StatusTooManyRequests, "Throttled",
		"The request limit has been exceeded. Please try again in %d seconds.", wholeSeconds(wait)))
	err.RetryAfter = wait
	return err
}

func computePolicy(c *call) string {
	switch {
	case c.Poll:
		return "GetOperation"
	case c.address.name == "" && c.Type == VirtualMachines:
		return "HighCostGet"
	case c.address.name == "":
		return "HighCostGetVMScaleSet"
	case c.Method == http.MethodPut:
		return "PutVM"
	case c.Method == http.MethodDelete:
		return "DeleteVM"
	case c.Method == http.MethodGet:
		return "LowCostGet"
	}
	return "UpdateVM"
}
