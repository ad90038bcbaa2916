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
    depguard:
      rules:
        product:
          files: ["**/api/**", "**/cmd/**", "**/internal/**", "!$test"]
          deny:
            - pkg: sigs.k8s.io/controller-runtime/pkg/metrics/filters
              desc: it adds 20 MiB of memory; internal/manager/diagnostics guards the metrics
            - pkg: github.com/capaz-project/capaz/v2/test
              desc: the manager has no test mode
        api:
          files: ["**/api/v1*/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, k8s.io/api/, k8s.io/apimachinery, sigs.k8s.io/cluster-api/api, github.com/capaz-project/capaz/v2/api]
        gate:
          files: ["**/gate/**", "!$test"]
          list-mode: lax
          allow: [github.com/capaz-project/capaz/v2/gate]
          deny:
            - pkg: github.com/Azure
              desc: the gate knows nothing of Azure
            - pkg: sigs.k8s.io/cluster-api
              desc: the gate knows nothing of Cluster API
            - pkg: github.com/capaz-project/capaz/v2
              desc: the gate stands alone
        plan:
          files: ["**/internal/plan/**", "!$test"]
          deny:
            - &pure {pkg: net/http, desc: "a plan is a pure function: no client, clock or randomness"}
            - {<<: *pure, pkg: context}
            - {<<: *pure, pkg: math/rand}
            - {<<: *pure, pkg: crypto/rand}
            - {<<: *pure, pkg: k8s.io/client-go}
            - {<<: *pure, pkg: sigs.k8s.io/controller-runtime}
            - {<<: *pure, pkg: github.com/Azure/azure-sdk-for-go/sdk/azidentity}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/internal/controller}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/gate}
            - {<<: *pure, pkg: github.com/capaz-project/capaz/v2/internal/azure/identity}
        engine:
          files: ["**/internal/azure/arm/**", "**/internal/azure/converge/**", "!$test"]
          deny:
            - &engine {pkg: k8s.io/client-go, desc: "the engine speaks to Azure, and takes only the names of reasons from the API"}
            - {<<: *engine, pkg: sigs.k8s.io/controller-runtime/pkg/client}
            - {<<: *engine, pkg: sigs.k8s.io/cluster-api}
            - {<<: *engine, pkg: github.com/capaz-project/capaz/v2/internal/controller}
            - {<<: *engine, pkg: github.com/capaz-project/capaz/v2/internal/plan}
        simulator:
          files: ["**/test/azuresim/**"]
          deny:
            - &independent {pkg: github.com/capaz-project/capaz/v2/internal, desc: "the simulator must not share the manager's mistakes"}
            - {<<: *independent, pkg: github.com/Azure/azure-sdk-for-go/sdk/resourcemanager}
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
      - path: (_test\.go$|^test/)
        linters: [revive]
        text: dot-imports
      - path: _test\.go$
        linters: [gocognit, noctx, unparam]
      - path: (_test\.go$|^test/|^hack/)
        linters: [forbidigo]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/capaz-project/capaz]
