version: "2"

run:
  tests: true
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - ginkgolinter
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - lll
    - loggercheck
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    # These are the layers of docs/architecture.md.
    depguard:
      rules:
        product:
          files: ["**/api/v1*/**", "**/cmd/**", "**/gate/**", "**/internal/**", "!$test"]
          deny:
            - pkg: sigs.k8s.io/controller-runtime/pkg/metrics/filters
              desc: it adds 20 MiB of memory; internal/manager/diagnostics guards the metrics
            - pkg: github.com/capaz-project/capaz/v2/test
              desc: the manager has no test mode
        kit:
          files: ["**/api/v1*/**", "**/cmd/**", "**/internal/**", "!**/gate/**", "!$test"]
          deny:
            - pkg: github.com/capaz-project/capaz/gate/gatetest
              desc: the manager has no test mode
        api:
          files: ["**/api/v1*/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - k8s.io/api/
            - k8s.io/apimachinery
            - sigs.k8s.io/cluster-api/api
            - github.com/capaz-project/capaz/v2/api
        gate:
          files: ["**/gate/**"]
          deny:
            - &gate
              desc: the gate stands alone, and knows nothing of Azure or Cluster API
              pkg: github.com/capaz-project/capaz/v2
            - {<<: *gate, pkg: github.com/Azure}
            - {<<: *gate, pkg: sigs.k8s.io/cluster-api}
        leaves:
          files:
            - "**/internal/outcome/**"
            - "**/internal/backoff/**"
            - "**/internal/text/**"
            - "**/internal/jsondoc/**"
            - "**/internal/features/**"
            - "**/internal/version/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/capaz-project/capaz/v2/api
          deny:
            - &leaves
              desc: everything may import these, so they import only the API
              pkg: github.com/capaz-project/capaz
        limits:
          files: ["**/internal/limits/**", "!$test"]
          deny:
            - &limits
              desc: a limit knows nothing of what it limits
              pkg: github.com/capaz-project/capaz/v2/internal/azure
            - {<<: *limits, pkg: github.com/capaz-project/capaz/v2/internal/plan}
            - {<<: *limits, pkg: github.com/capaz-project/capaz/v2/internal/kube}
            - {<<: *limits, pkg: github.com/capaz-project/capaz/v2/internal/controller}
            - {<<: *limits, pkg: github.com/capaz-project/capaz/v2/internal/manager}
        azure:
          files: ["**/internal/azure/**", "!$test"]
          deny:
            - &azure
              desc: package azure knows neither plans nor Kubernetes, and is handed what it must read
              pkg: github.com/capaz-project/capaz/gate
            - {<<: *azure, pkg: github.com/capaz-project/capaz/v2/internal/plan}
            - {<<: *azure, pkg: github.com/capaz-project/capaz/v2/internal/kube}
            - {<<: *azure, pkg: github.com/capaz-project/capaz/v2/internal/controller}
            - {<<: *azure, pkg: github.com/capaz-project/capaz/v2/internal/manager}
        engine:
          files: ["**/internal/azure/**", "!**/internal/azure/identity/**", "!$test"]
          deny:
            - &engine
              desc: the engine speaks only to Azure
              pkg: k8s.io/client-go
            - {<<: *engine, pkg: sigs.k8s.io/controller-runtime/pkg/client}
            - {<<: *engine, pkg: sigs.k8s.io/cluster-api}
        pure:
          files:
            - "**/internal/plan/**"
            - "**/internal/azure/diff/**"
            - "**/internal/azure/graph/**"
            - "**/internal/azure/ownership/**"
            - "!$test"
          deny:
            - &pure
              desc: this is a pure function, with no client, engine, clock or randomness
              pkg: context
            - {<<: *pure, pkg: net/http}
            - {<<: *pure, pkg: math/rand}
            - {<<: *pure, pkg: crypto/rand}
            - {<<: *pure, pkg: k8s.io/client-go}
            - {<<: *pure, pkg: sigs.k8s.io/controller-runtime}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/gate}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/internal/azure/converge}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/internal/azure/identity}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/internal/kube}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/internal/controller}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/internal/manager}
        kube:
          files: ["**/internal/kube/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capaz-project/capaz/v2/internal/plan/aso # the indexes read the names in manifests
          deny:
            - &kube
              desc: package kube reads records, and neither plans nor writes to Azure
              pkg: github.com/capaz-project/capaz/v2/internal/plan
            - {<<: *kube, pkg: github.com/capaz-project/capaz/v2/internal/azure/converge}
            - {<<: *kube, pkg: github.com/capaz-project/capaz/v2/internal/controller}
            - {<<: *kube, pkg: github.com/capaz-project/capaz/v2/internal/manager}
        reconcile:
          files: ["**/internal/kube/reconcile/**", "!$test"]
          deny:
            - &reconcile
              desc: package reconcile serves every controller, and knows nothing of Azure
              pkg: github.com/capaz-project/capaz/v2/internal/azure
        controller:
          files: ["**/internal/controller/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine # it is part of the pool
          deny:
            - &controller
              desc: only the manager imports a kind's controller; move what two kinds share to gather or lifecycle
              pkg: github.com/capaz-project/capaz/v2/internal/controller/cluster
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/controller/machine}
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/controller/machinepool}
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/controller/clusteridentity}
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/controller/cloudconfig}
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/controller/aks/managed}
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/controller/aks/aso}
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/controller/dryrun}
            - {<<: *controller, pkg: github.com/capaz-project/capaz/v2/internal/manager}
        gather:
          files: ["**/internal/controller/gather/**", "!$test"]
          deny:
            - &gather
              desc: gather only reads, so that the offline plan can use it
              pkg: github.com/capaz-project/capaz/v2/internal/controller/lifecycle
            - {<<: *gather, pkg: github.com/capaz-project/capaz/v2/internal/kube/reconcile}
            - {<<: *gather, pkg: github.com/capaz-project/capaz/v2/internal/azure/converge}
        cli:
          files: ["**/internal/**", "**/cmd/manager/**", "!**/internal/cli/**", "!$test"]
          deny:
            - &cli
              desc: only cmd/capaz imports the tool
              pkg: github.com/capaz-project/capaz/v2/internal/cli
        simulator:
          files: ["**/test/azuresim/**"]
          deny:
            - &simulator
              desc: the simulator must not share the manager's mistakes
              pkg: github.com/capaz-project/capaz/v2/internal
            - {<<: *simulator, pkg: github.com/Azure/azure-sdk-for-go/sdk/resourcemanager}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print(|f|ln)|print|println)$
          msg: log it, or write to a given writer
        - pattern: ^time\.Sleep$
          msg: a worker never sleeps; return when to look again
    ginkgolinter:
      forbid-focus-container: true
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
      tab-width: 4
    loggercheck:
      require-string-key: true
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - path: (_test\.go$|^test/|/plantest/)
        linters: [revive]
        text: dot-imports
      # A marker cannot be continued on another line.
      - source: ^\s*// \+kubebuilder
        linters: [lll]
      - path: _test\.go$
        linters: [gocognit, noctx, unparam]
      - path: (_test\.go$|^test/|^hack/)
        linters: [forbidigo]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/capaz-project/capaz]
