package manager

import (
	"errors"

	managedcluster "github.com/capaz-project/capaz/v2/internal/controller/aks/managed/cluster"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/managed/controlplane"
	managedpool "github.com/capaz-project/capaz/v2/internal/controller/aks/managed/pool"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
)

// addManaged adds the controllers of the typed AKS API, which go with the MachinePool gate as they do in CAPZ.
func addManaged(env *lifecycle.Env) error {
	if !env.Features.MachinePool {
		return nil
	}
	return errors.Join(
		env.Gate.Add(managedcluster.Controller(env)),
		env.Gate.Add(controlplane.Controller(env)),
		env.Gate.Add(managedpool.Controller(env)),
	)
}
