package vm

// PinnedNetworkGrant returns, of the defaults in the record of a machine or pool, only where in the network's group its
// role applies. A spec can name just one assignment, so the others outlast a time under CAPZ only by this.
func PinnedNetworkGrant(defaults map[string]string) map[string]string {
	if defaults[networkGrantPin] == "" {
		return nil
	}
	return map[string]string{networkGrantPin: defaults[networkGrantPin]}
}
