package aks

import (
	"slices"
	"strings"
)

// Prefix begins the labels and taints that AKS puts on nodes itself.
const Prefix = "kubernetes.azure.com"

// TaintsToSend keeps those that AKS has added, such as the one on spot nodes, which cannot be removed.
func (p Pool) TaintsToSend(stated []string) []string {
	taints := slices.Clone(stated)
	for _, taint := range p.NodeTaints {
		if strings.HasPrefix(taint, Prefix) && !slices.Contains(taints, taint) {
			taints = append(taints, taint)
		}
	}
	return taints
}

// NoProxyToSend lets the hosts be that AKS has added to those that are stated.
func (c Cluster) NoProxyToSend(stated []string) []string {
	found := c.HTTPProxyConfig.NoProxy
	if len(stated) == 0 || slices.ContainsFunc(stated, func(host string) bool { return !slices.Contains(found, host) }) {
		return stated
	}
	return found
}
