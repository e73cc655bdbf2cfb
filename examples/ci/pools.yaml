# Copy this to .github/workflows/ in the repository that holds your pools.
name: pools
on:
  pull_request:
permissions:
  contents: read
env:
  POOLS: pools
  KPT_PACKAGE: packages/fedora
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # diff needs the base branch
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Install jumpset and kpt
        env:
          JUMPSET_GIT_URL: ${{ vars.JUMPSET_GIT_URL }}
        run: |
          git clone --depth 1 "$JUMPSET_GIT_URL" "$RUNNER_TEMP/jumpset"
          go install -C "$RUNNER_TEMP/jumpset" ./cmd/jumpset
          curl -fsSLo "$(go env GOPATH)/bin/kpt" https://github.com/kptdev/kpt/releases/download/v1.0.0-beta.56/kpt_linux_amd64
          chmod +x "$(go env GOPATH)/bin/kpt"
      - name: Validate
        run: jumpset validate -f "$POOLS" -o github --strict
      - name: Say what merging would do
        run: jumpset diff --base "origin/$GITHUB_BASE_REF" "$POOLS" -o markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check that the kpt package is rendered
        run: |
          kpt fn render --allow-exec "$KPT_PACKAGE"
          git add --all "$KPT_PACKAGE"
          git diff --cached --stat --exit-code
