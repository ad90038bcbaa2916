package gate

// Subscriptions counts the controllers' open subscriptions to a kind.
func (g *Gate) Subscriptions(k *Kind) int {
	t := g.find(k.Object)
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.subscriptions)
}
