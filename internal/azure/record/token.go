package record

// NoteTokenNeed notes whether Azure has shown that the kubeconfig of the object's AKS cluster needs an Entra token.
// It is on the record because the token must also be renewed in a reconcile that cannot read the cluster.
func (r *Record) NoteTokenNeed(needs bool) { r.facts.NeedsToken = needs }

// NeedsToken is what NoteTokenNeed last noted.
func (r *Record) NeedsToken() bool { return r.facts.NeedsToken }
