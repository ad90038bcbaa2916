package controller

import (
	"errors"

	"github.com/capaz-project/capaz/v2/internal/controller/azuremanagedcluster"
	"github.com/capaz-project/capaz/v2/internal/controller/azuremanagedcontrolplane"
	"github.com/capaz-project/capaz/v2/internal/controller/azuremanagedmachinepool"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
)

// addManaged adds the controllers of the typed AKS API, which go with the MachinePool gate as they do in CAPZ.
func addManaged(env *lifecycle.Env) error {
	if !env.Features.MachinePool {
		return nil
	}
	return errors.Join(
		env.Gate.Add(azuremanagedcluster.Controller(env)),
		env.Gate.Add(azuremanagedcontrolplane.Controller(env)),
		env.Gate.Add(azuremanagedmachinepool.Controller(env)),
	)
}
