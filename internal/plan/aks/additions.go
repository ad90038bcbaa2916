package aks

import (
	"slices"
	"strings"
)

// ReservedPrefix begins the labels and taints that AKS puts on nodes itself.
const ReservedPrefix = "kubernetes.azure.com"

// TaintsToSend adds to the stated taints those that AKS has added, such as the one on spot nodes, because they
// cannot be removed.
func (p Pool) TaintsToSend(stated []string) []string {
	taints := slices.Clone(stated)
	for _, taint := range p.NodeTaints {
		if strings.HasPrefix(taint, ReservedPrefix) && !slices.Contains(taints, taint) {
			taints = append(taints, taint)
		}
	}
	return taints
}

// NoProxyToSend is the list that the cluster has, if that includes all the stated hosts, because AKS adds hosts of its
// own. Otherwise it is the stated list.
func (c Cluster) NoProxyToSend(stated []string) []string {
	found := c.HTTPProxyConfig.NoProxy
	isNew := func(host string) bool { return !slices.Contains(found, host) }
	if len(stated) == 0 || slices.ContainsFunc(stated, isNew) {
		return stated
	}
	return found
}
