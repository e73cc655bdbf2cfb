# Copy this to .github/workflows/ in the repository that holds your pools.
name: nightly images
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
env:
  POOLS: pools
jobs:
  pin:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Install jumpset
        env:
          JUMPSET_GIT_URL: ${{ vars.JUMPSET_GIT_URL }}
        run: |
          git clone --depth 1 "$JUMPSET_GIT_URL" "$RUNNER_TEMP/jumpset"
          go install -C "$RUNNER_TEMP/jumpset" ./cmd/jumpset
      # For a private registry, run `docker login` first.
      - name: Pin today's images
        run: |
          jumpset images --update -f "$POOLS"
          jumpset diff --base HEAD "$POOLS" -o markdown > "$RUNNER_TEMP/diff.md"
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git diff --quiet && exit
          git switch --create nightly-images
          git -c user.name=jumpset -c user.email=jumpset@example.com commit --all --message "Pin today's images"
          git push --force origin nightly-images
          gh pr create --fill --body-file "$RUNNER_TEMP/diff.md" || gh pr edit --body-file "$RUNNER_TEMP/diff.md"
