#!/usr/bin/env bash
# Fails, and says what is needed, unless the environment has an account for a real Azure.
set -euo pipefail

missing=()
for name in AZURE_SUBSCRIPTION_ID AZURE_TENANT_ID AZURE_CLIENT_ID AZURE_CLIENT_SECRET; do
  [[ ${!name:-} == *[![:space:]]* ]] || missing+=("$name")
done
((${#missing[@]})) || exit 0

cat >&2 <<EOT
This works in a real Azure subscription, and the tests cost money there. Nothing has been built or sent.
Not set: ${missing[*]}

Export these, for a service principal with the Contributor role on a subscription in the public cloud:
  AZURE_SUBSCRIPTION_ID   the subscription
  AZURE_TENANT_ID         the principal's tenant
  AZURE_CLIENT_ID         its application ID
  AZURE_CLIENT_SECRET     its password
To make one: az ad sp create-for-rbac --role Contributor --scopes /subscriptions/<subscription>

docs/development.md has the region, size and version settings, the quota and the cost.
To run the same scenarios against the simulator: make test-full PACKAGES=./test/azure
EOT
exit 1
