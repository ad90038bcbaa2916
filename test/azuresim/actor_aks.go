package azuresim

import (
	"fmt"
	"net/http"
	"strings"
)

// NodeGroup is the ID of a managed cluster's node resource group, or "" if there is no such cluster.
func (s *Simulator) NodeGroup(cluster string) string {
	defer s.enter()()
	if r := s.find(cluster); r != nil && r.typ == ManagedClusters {
		return nodeGroupOf(r)
	}
	return ""
}

// ScaleSetOf is the ID of an agent pool's scale set, or "" if there is none.
func (s *Simulator) ScaleSetOf(agentPool string) string {
	defer s.enter()()
	if pool := s.find(agentPool); pool != nil && pool.typ == AgentPools && pool.peer != nil && !pool.peer.gone {
		return pool.peer.id
	}
	return ""
}

// Autoscale changes the count of an agent pool, and its nodes, at once and with no operation, as AKS's autoscaler does.
func (s *Simulator) Autoscale(agentPool string, count int) error {
	return s.Update(agentPool, func(pool Resource) { pool.Set(poolCount, count) })
}

// AutoUpgrade moves a managed cluster and all its pools to a version such as 1.34.2 at once, as an upgrade channel
// does. What was asked for as a minor version alone stays in that form.
func (s *Simulator) AutoUpgrade(cluster, version string) error {
	target, ok := parseRelease(version)
	if !ok || target.alias {
		return fmt.Errorf("%q is not a version such as 1.34.2", version)
	}
	move := func(doc Resource, asked, current string) {
		alias := releaseAt(doc, asked).alias
		doc.Set(current, version)
		doc.Set(asked, version)
		if alias {
			doc.Set(asked, version[:strings.LastIndex(version, ".")])
		}
	}
	return s.Update(cluster, func(doc Resource) {
		move(doc, clusterVersion, currentClusterVersion)
		for _, pool := range doc.Items(poolProfiles) {
			move(pool, "orchestratorVersion", "currentOrchestratorVersion")
		}
	})
}

// Abort ends the running operation of a managed cluster or an agent pool, as `az aks operation-abort` does. Nothing is
// rolled back, and the provisioning state is Canceled until the next write.
func (s *Simulator) Abort(id string) error {
	return s.withResource(id, func(r *resource) *Error {
		op := s.unit(r).operation
		if op == nil || op.resource != r || op.provider != containerService {
			return aksError("OperationNotAllowed", "There is no operation to abort on %s.", r.name)
		}
		s.retire(op, statusCanceled, &op.provider.canceled)
		for _, affected := range op.affected {
			affected.state = statusCanceled
		}
		return nil
	})
}

// RetireAPIVersion refuses the requests of an API version in a scope, as Azure does a year or so after a preview.
func (s *Simulator) RetireAPIVersion(scope, version string) *Fault {
	retired := Match{Scope: scope, NoPolls: true, If: func(r Request) bool { return r.APIVersion == version }}
	return s.Refuse(retired, *gatewayError(http.StatusBadRequest, "NoRegisteredProviderFound",
		"No registered resource provider found for location '%s' and API version '%s' for type 'managedClusters'.",
		defaultLocation, version))
}

// Health is what Resource Health says of a resource.
type Health struct {
	State      string // Available, Degraded, Unavailable or Unknown
	ReasonType string // such as "Unplanned" or "Customer Initiated"
	Summary    string
}

// SetHealth changes what Resource Health says of a resource, which is Available until then.
func (s *Simulator) SetHealth(id string, health Health) error {
	return s.withResource(id, func(r *resource) *Error {
		r.health = &health
		return nil
	})
}

func (s *Simulator) getHealth(c *call) (*reply, *Error) {
	a, _ := parseAddress(c.address.parent)
	r, err := s.readable(a)
	if err != nil {
		return nil, err
	}
	health := Health{
		State: "Available", Summary: "There aren't any known Azure platform problems affecting this resource.",
	}
	if r.health != nil {
		health = *r.health
	}
	return newReply(http.StatusOK, Resource{
		"id":       AvailabilityStatuses.ID(key(r.id), "current"),
		"name":     "current",
		"type":     "Microsoft.ResourceHealth/AvailabilityStatuses",
		"location": s.locationOf(r), "properties": Resource{
			"availabilityState": health.State,
			"title":             health.State,
			"summary":           health.Summary,
			"reasonType":        health.ReasonType,
			"reasonChronicity":  "Persistent",
			"reportedTime":      timestamp(s.now),
		},
	}), nil
}
