package aks

// Scale is what a pool's objects say about its size.
type Scale struct {
	// Replicas is the MachinePool's.
	Replicas int32
	// External is set if the MachinePool says that someone else manages its replicas.
	External bool
	// Autoscaled is set if AKS is to scale the pool, from Min to Max.
	Autoscaled bool
	Min, Max   int32
}

// Count is the number of nodes to ask for. Whatever number an autoscaler has chosen is left alone,
// unless the bounds are about to change and it lies outside the new ones, which AKS would refuse.
func (s Scale) Count(live Pool) int32 {
	count := s.Replicas
	if live.Exists() && (s.Autoscaled || s.External) {
		count = live.Count
	}
	settled := live.EnableAutoScaling && live.MinCount == s.Min && live.MaxCount == s.Max
	if s.Autoscaled && !settled && s.Min <= s.Max {
		count = min(max(count, s.Min), s.Max)
	}
	return count
}
