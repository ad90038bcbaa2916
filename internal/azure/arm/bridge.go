package arm

// Passes is the former name of Transient.
func (e *Error) Passes() bool { return e.Transient() }
