package handback

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// capaz reads a cluster's cloud from its spec. The ASO that comes with CAPZ serves one cloud, which its settings name.

// cloudsInUse maps the name of each cloud that ASO would have to serve to something that is in it.
func (h *handback) cloudsInUse() map[string]string {
	clouds := map[string]string{}
	endpoint := h.settings.ofASO(asoEndpoint)
	for _, p := range h.state.plans {
		stated := jsondoc.String(p.wanted.Object, "spec.azureEnvironment")
		switch {
		case capi.Annotated(p.stored, capi.ManagedByAnnotation):
		case stated != "":
			clouds[stated] = migrate.Label(p.stored)
		case len(installation.Manifests(p.stored)) > 0 && endpoint == "":
			clouds[arm.Public.Name] = migrate.Label(p.stored)
		}
	}
	for _, cloud := range arm.Clouds {
		if strings.EqualFold(strings.TrimSuffix(endpoint, "/"), "https://"+cloud.Host) {
			clouds[cloud.Name] = "Secret " + h.settings.namespace + "/" + installation.ASOSettings
		}
	}
	return clouds
}

func (h *handback) checkClouds() migrate.Stops {
	clouds := h.cloudsInUse()
	if len(clouds) < 2 {
		return nil
	}
	var users []string
	for _, name := range slices.Sorted(maps.Keys(clouds)) {
		users = append(users, fmt.Sprintf("%s is in %s", clouds[name], name))
	}
	return migrate.Stops{{
		Problem: strings.Join(users, ", and ") + "; CAPZ's ASO serves one cloud",
		Remedy:  "move the clusters of all other clouds to another management cluster, or correct the Secret",
	}}
}

// endpoints returns ASO's settings for the cloud in use. The public cloud needs none.
func (h *handback) endpoints() map[string]string {
	clouds := h.cloudsInUse()
	for _, cloud := range arm.Clouds {
		if clouds[cloud.Name] != "" && cloud != arm.Public {
			return map[string]string{
				asoAuthority: cloud.Authority,
				asoEndpoint:  "https://" + cloud.Host + "/",
				asoAudience:  cloud.Audience,
			}
		}
	}
	return nil
}
