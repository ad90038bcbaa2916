# infrastructure-components.yaml: the default installation with clusterctl's variables, which kubectl does not fill in.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
- subscription.yaml
patches:
- target:
    kind: Deployment
  patch: |-
    - op: test
      path: /spec/template/spec/containers/0/args/2
      value: --diagnostics-address=:8443
    - op: replace
      path: /spec/template/spec/containers/0/args/2
      value: --diagnostics-address=${CAPZ_DIAGNOSTICS_ADDRESS:=:8443}
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --insecure-diagnostics=${CAPZ_INSECURE_DIAGNOSTICS:=false}
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: "--feature-gates=\
        MachinePool=${EXP_MACHINE_POOL:=true},\
        ASOAPI=${EXP_ASO_API:=true},\
        AKSResourceHealth=${EXP_AKS_RESOURCE_HEALTH:=false},\
        EdgeZone=${EXP_EDGEZONE:=false},\
        APIServerILB=${EXP_APISERVER_ILB:=false},\
        SkipMachinePoolModelReconciliation=${EXP_SKIP_MACHINE_POOL_MODEL_RECONCILIATION:=false}"
