package azuresim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

const (
	defaultKubernetesVersion = "1.33"
	// usualLatestPatch is what a minor version stands for unless Options.KubernetesVersions says otherwise.
	usualLatestPatch = 5
	// maxPoolSkew is how many minor versions a pool may trail its control plane.
	maxPoolSkew = 3
)

var releasePattern = regexp.MustCompile(`^1\.(\d{1,3})(?:\.(\d{1,3}))?$`)

// release is a version of Kubernetes 1. An alias names the minor version alone.
type release struct {
	minor, patch int
	alias        bool
}

func parseRelease(text string) (release, bool) {
	match := releasePattern.FindStringSubmatch(text)
	if match == nil {
		return release{}, false
	}
	minor, _ := strconv.Atoi(match[1])
	patch, _ := strconv.Atoi(match[2])
	return release{minor: minor, patch: patch, alias: match[2] == ""}, true
}

func releaseAt(doc Resource, path string) release {
	parsed, _ := parseRelease(doc.Text(path))
	return parsed
}

func (r release) String() string {
	return fmt.Sprintf("1.%d.%d", r.minor, r.patch)
}

func (r release) compare(other release) int {
	return cmp.Or(cmp.Compare(r.minor, other.minor), cmp.Compare(r.patch, other.patch))
}

// resolve is the version that is run when one is asked for. An alias stands for the first of the running versions that
// fits it, else for the latest patch. What is running need not be on offer any more.
func (s *Simulator) resolve(asked string, running ...release) (release, bool) {
	wanted, ok := parseRelease(asked)
	if !ok {
		return wanted, false
	}
	fits := func(r release) bool { return r.minor == wanted.minor && (wanted.alias || r.patch == wanted.patch) }
	if i := slices.IndexFunc(running, fits); i >= 0 {
		return running[i], true
	}
	if s.options.KubernetesVersions == nil {
		if wanted.alias {
			wanted = release{minor: wanted.minor, patch: usualLatestPatch}
		}
		return wanted, true
	}
	var latest release
	for _, text := range s.options.KubernetesVersions {
		if offered, _ := parseRelease(text); fits(offered) && offered.compare(latest) > 0 {
			latest = offered
		}
	}
	return latest, latest != release{}
}

func (w *write) resolveClusterVersion(r *resource) *Error {
	r.doc.Set(clusterVersion,
		cmp.Or(r.doc.Text(clusterVersion), r.doc.Text(currentClusterVersion), defaultKubernetesVersion))
	current, ok := w.resolve(r.doc.Text(clusterVersion), releaseAt(r.doc, currentClusterVersion))
	if !ok {
		return versionNotSupported("K8sVersionNotSupported", r.doc.Text(clusterVersion))
	}
	r.doc.Set(currentClusterVersion, current.String())
	return nil
}

func (w *write) resolvePoolVersion(r *resource) *Error {
	cluster := w.find(r.parent).doc
	r.doc.Set(poolVersion,
		cmp.Or(r.doc.Text(poolVersion), r.doc.Text(currentPoolVersion), cluster.Text(clusterVersion)))
	current, ok := w.resolve(r.doc.Text(poolVersion), releaseAt(r.doc, currentPoolVersion),
		releaseAt(cluster, currentClusterVersion))
	if !ok {
		return versionNotSupported("AgentPoolK8sVersionNotSupported", r.doc.Text(poolVersion))
	}
	r.doc.Set(currentPoolVersion, current.String())
	return nil
}

func versionNotSupported(code, asked string) *Error {
	return aksError(code,
		"Version %s is not supported in this region. Please use [az aks get-versions] command to get the "+
			"supported version list in this region.", asked)
}

func upgradeNotAllowed(from, to release) *Error {
	return aksError("OperationNotAllowed", "Upgrading Kubernetes version %s to %s is not allowed. Please see "+
		"https://aka.ms/aks-supported-k8s-ver for version details.", from, to)
}

func (w *write) checkClusterUpgrade(r *resource, old Resource) *Error {
	from := releaseAt(old, currentClusterVersion)
	to := releaseAt(r.doc, currentClusterVersion)
	if old == nil || from == to {
		return nil
	}
	if to.compare(from) < 0 || to.minor > from.minor+1 {
		return upgradeNotAllowed(from, to)
	}
	for _, pool := range w.childrenOf(r.id, AgentPools) {
		if err := checkSkew(releaseAt(pool.doc, currentPoolVersion), to); err != nil {
			return err
		}
	}
	return nil
}

func (w *write) checkPoolVersion(r *resource, old Resource) *Error {
	from := releaseAt(old, currentPoolVersion)
	to := releaseAt(r.doc, currentPoolVersion)
	if to.compare(from) < 0 {
		return upgradeNotAllowed(from, to)
	}
	return checkSkew(to, releaseAt(w.find(r.parent).doc, currentClusterVersion))
}

func checkSkew(pool, controlPlane release) *Error {
	if pool.compare(controlPlane) <= 0 && pool.minor >= controlPlane.minor-maxPoolSkew {
		return nil
	}
	return aksError("NodePoolMcVersionIncompatible",
		"Node pool version %s and control plane version %s are incompatible. For more "+
			"information, please check https://aka.ms/version-skew-policy", pool, controlPlane)
}
