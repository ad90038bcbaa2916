package migrate

import (
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// StopAtUnknown is the stop for a manager that is not known to be CAPZ or capaz.
func StopAtUnknown(m installation.Manager) Stops {
	deployment := Deployment(m)
	image := m.Container().Image
	if image == "" {
		return Stops{{
			Problem: Label(deployment) + " cannot be identified, since it has no container " + installation.Container,
			Remedy:  "give the manager's container that name",
		}}
	}
	annotation := Quote(installation.ImageAnnotation(installation.CAPZ) + "=" + image)
	return Stops{{
		Problem: fmt.Sprintf("%s runs %s, which cannot be identified as CAPZ or as capaz", Label(deployment), image),
		Remedy: "if it is capaz, write capaz-image for capz-image in this command. If it is CAPZ, run: " +
			Kubectl("annotate", deployment) + " --overwrite " + annotation,
	}}
}
