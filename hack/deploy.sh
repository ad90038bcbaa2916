#!/usr/bin/env bash
# Applies a kustomization with the manager's image set, on the current kubeconfig. Usage: deploy.sh FOLDER IMAGE
set -euo pipefail
manifest=$("$(dirname "$0")/manifest.sh" "$@")

# Only CAPZ's manager serves webhooks. Replacing it here would leave them, and Azure Service Operator, behind.
ports=$(kubectl get --filename - --ignore-not-found \
  --output 'jsonpath={..spec.template.spec.containers[*].ports[*].name}' <<<"$manifest")
if [[ $ports == *webhook-server* ]]; then
  echo "CAPZ is installed in this cluster, so nothing was applied. Run 'capaz takeover' to replace it." >&2
  exit 1
fi

# A field that someone has changed since would otherwise make its whole object stay as it was, image and all.
conflicts=$(kubectl apply --server-side --dry-run=server --filename - <<<"$manifest" 2>&1 >/dev/null || true)
kubectl apply --server-side --force-conflicts --filename - <<<"$manifest"
if fields=$(grep -oE ' \.[a-z][^ ]*$' <<<"$conflicts" | sort -u); then
  echo "These fields had been changed in the cluster, and are now as $1 has them." \
    "To keep your values, put them in a kustomization of your own."$'\n'"$fields" >&2
fi
