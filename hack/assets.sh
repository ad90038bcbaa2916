#!/usr/bin/env bash
# Puts kube-apiserver, etcd and kubectl into the folder given as the argument.
set -euo pipefail

readonly kubernetes=1.34
readonly setup_envtest=sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3
readonly programs=(kube-apiserver etcd kubectl)

complete() {
  for program in "${programs[@]}"; do
    [[ -x $1/$program ]] || return 1
  done
}

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
  complete "$KUBEBUILDER_ASSETS" && exit
  echo "KUBEBUILDER_ASSETS=$KUBEBUILDER_ASSETS must hold ${programs[*]}; unset it to have them downloaded" >&2
  exit 1
fi

mkdir -p "${1:?usage: assets.sh FOLDER}"
folder=$(cd "$1" && pwd)
complete "$folder" && exit

echo "Getting Kubernetes $kubernetes"
if command -v micromamba >/dev/null &&
  micromamba create --yes --quiet --prefix "$folder/conda" --override-channels --channel conda-forge \
    "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd; then
  source=$folder/conda/bin
else
  source=$(go run "$setup_envtest" use "$kubernetes.x" --bin-dir "$folder/envtest" --print path)
fi

# Relative links survive a move of the checkout.
for program in "${programs[@]}"; do
  ln -sf "${source#"$folder"/}/$program" "$folder/$program"
done
complete "$folder"
