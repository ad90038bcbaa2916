package plan

// DefaultAccess is access that capaz provides although the spec does not ask for it, such as the rule that admits SSH
// or the Contributor role. Unlike other drift, a change that narrows or removes a default in Azure is not repaired:
// nobody asked for the access, so whoever took it away meant to.
type DefaultAccess struct {
	// Stated is set if the spec does ask for it, which makes it an ordinary setting.
	Stated bool
	// Provided is set if Azure has had it at some time.
	Provided bool
	// Intact is set if Azure has it now.
	Intact bool
}

// Overridden reports whether the plan must leave the default as it is in Azure, and say so in a note.
func (d DefaultAccess) Overridden() bool { return !d.Stated && d.Provided && !d.Intact }
