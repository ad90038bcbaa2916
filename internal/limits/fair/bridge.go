package fair

// These are the former names.
type (
	Claim       = TurnRequest
	PutOffError = PostponedError
)

// PutOff is the former name of AsPostponed.
func PutOff(err error) *PostponedError { return AsPostponed(err) }
