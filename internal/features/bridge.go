package features

// Features is the former name of Gates.
func (f Flag) Features() Gates { return f.Gates() }
