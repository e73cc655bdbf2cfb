version: "2"
run:
  build-tags: [e2e, live]
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - lll
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    lll: {line-length: 120, tab-width: 4}
    depguard:
      rules:
        render-is-pure:
          files: ["**/render/**", "!$test"]
          deny:
            - {pkg: os, desc: render reads no file and no environment}
            - {pkg: net/http, desc: render uses no network}
            - {pkg: math/rand, desc: the same input gives the same bytes}
            - {pkg: k8s.io/client-go, desc: render talks to no cluster}
            - {pkg: sigs.k8s.io/controller-runtime, desc: render talks to no cluster}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A long string stays whole, so that a message can be searched for.
      - {linters: [lll], source: '"[^"]{50}|`'}
      # These are aligned tables.
      - {linters: [lll], path: '^(internal/finding/codes|render/internal/shape/upstream)\.go$'}
