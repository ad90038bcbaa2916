package takeover

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// This file finds what is stored under CAPZ's CRDs, and would be lost or unreadable under capaz's.

// ourVersion is the one that capaz's CRDs store.
var ourVersion = infrav1.GroupVersion.Version

// olderVersion is served too by the CRDs of the AzureASOManaged* kinds, with the same schema.
const olderVersion = "v1alpha1"

// checkSchema stops at the versions and fields that capaz's schema lacks.
func (t *takeover) checkSchema(ctx context.Context, s *state) (migrate.Stops, error) {
	var stops migrate.Stops
	checker := manifest.NewChecker()
	for _, c := range t.crds.capz {
		// With capaz installed, its CRDs hide what they lack. Only an old version can still stand in the way.
		if s.hasCapaz() && (c.storesOnlyOurs() || !c.hasWebhook) {
			continue
		}
		if c.stored.Version != ourVersion {
			stops = append(stops, stopAtStorageVersion(c)...)
			continue
		}
		objects, err := t.listStored(ctx, c)
		if err != nil {
			return nil, err
		}
		if !c.storesOnlyOurs() {
			stops = append(stops, stopAtStoredVersions(c, len(objects) > 0)...)
		}
		for _, obj := range objects {
			stops = append(stops, t.checkFields(checker, obj)...)
		}
	}
	return stops, nil
}

func (c crd) storesOnlyOurs() bool {
	return c.stored.Version == ourVersion && !slices.ContainsFunc(c.storedVersions, c.capazLacks)
}

// capazLacks reports whether capaz's CRD of the same name lacks a version.
func (c crd) capazLacks(version string) bool {
	return version != ourVersion && (version != olderVersion || !strings.HasPrefix(c.stored.Kind, "AzureASOManaged"))
}

// checkFields stops at fields that the API server would drop without a word, or that capaz could not read.
func (t *takeover) checkFields(checker manifest.Checker, obj *object) migrate.Stops {
	const advice = "keep this cluster on CAPZ until capaz has that, or take it out, also in Git or its template. " +
		"To go on without it, and look after what it stands for in Azure yourself,"
	unknown, err := checker.UnknownFields(obj)
	switch {
	case err != nil:
		return t.stopUnlessConfirmed(obj, advice, "capaz cannot read %s: %v", migrate.Label(obj), err)
	case len(unknown) > 0:
		return t.stopUnlessConfirmed(obj, advice, "%s would lose %s, which capaz's schema lacks",
			migrate.Label(obj), text.Several(unknown))
	}
	return nil
}

// stopAtStorageVersion is for a CRD that writes its objects at another version than capaz's. The objects are rewritten
// only after the next run, because that must not begin before the API server stores the other version.
func stopAtStorageVersion(c crd) migrate.Stops {
	if !slices.Contains(c.versions, ourVersion) {
		remedy := "keep CAPZ until a release of capaz serves one of those"
		if slices.Contains(c.versions, olderVersion) {
			remedy = "upgrade CAPZ to a release that has " + ourVersion
		}
		return stop(remedy, "CRD %s has only %s, and capaz reads %s",
			c.Name, strings.Join(c.versions, " and "), ourVersion)
	}
	var operations []jsondoc.Object
	for i, version := range c.versions {
		set := func(field string, value bool) {
			path := fmt.Sprintf("/spec/versions/%d/%s", i, field)
			operations = append(operations, jsondoc.Object{"op": "replace", "path": path, "value": value})
		}
		set("storage", version == ourVersion)
		if version == ourVersion {
			set("served", true)
		}
	}
	patch, _ := json.Marshal(operations) // Strings and booleans always encode.
	remedy := fmt.Sprintf("have it store %s, and the next run says how to convert its objects: "+
		"kubectl patch crd %s --type json -p %s", ourVersion, c.Name, migrate.Quote(string(patch)))
	return stop(remedy, "CRD %s does not store and serve %s, which is the version that capaz reads",
		c.Name, ourVersion)
}

// stopAtStoredVersions is for a CRD that stores capaz's version now, and has stored another before.
func stopAtStoredVersions(c crd, hasObjects bool) migrate.Stops {
	command := fmt.Sprintf(
		`kubectl patch crd %s --subresource status --type merge -p '{"status":{"storedVersions":["%s"]}}'`,
		c.Name, ourVersion)
	if hasObjects { // kubectl replace fails on an empty list.
		command = fmt.Sprintf("kubectl get %s -A -o json | kubectl replace -f - && %s", c.Name, command)
	}
	return stop("while CAPZ runs, store them anew: "+command,
		"objects of CRD %s may be stored as %s, which capaz cannot convert",
		c.Name, strings.Join(c.storedVersions, " or "))
}
