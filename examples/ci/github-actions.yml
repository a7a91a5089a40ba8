# Judges each pull request, and releases an image from the default branch. See docs/guides/ci.md.
name: tidegate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  IMAGE: registry.example/team/app
  DEB_URL: ${{ vars.TIDEGATE_DEB_URL }}
  DEB_SHA256: ${{ vars.TIDEGATE_DEB_SHA256 }}
  POLICY: ${{ vars.TIDEGATE_POLICY }}

jobs:
  image:
    runs-on: ubuntu-24.04
    # One at a time, so that an older build cannot move the tag back.
    concurrency: tidegate-${{ github.ref }}
    # Only this environment holds the secrets. Limit it to the default branch.
    environment: ${{ github.event_name == 'push' && 'release' || '' }}
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install tidegate
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output tidegate.deb "$DEB_URL"
          echo "$DEB_SHA256  tidegate.deb" | sha256sum --check
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends ./tidegate.deb
          if [ -e /dev/kvm ]; then sudo chown "$USER" /dev/kvm; fi
          install -d -m 700 home home/keys
          echo "$POLICY" >home/policy.toml
          echo "TIDEGATE_HOME=$PWD/home" >>"$GITHUB_ENV"

      - name: Show the change in trust
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git worktree add "$RUNNER_TEMP/before" "$BASE"
          tidegate diff "$RUNNER_TEMP/before" . --format markdown >>"$GITHUB_STEP_SUMMARY"

      - name: Judge the packages
        id: vet
        if: ${{ !cancelled() }}
        run: tidegate vet . --format sarif >"$RUNNER_TEMP/tidegate.sarif"

      - name: Annotate the findings
        if: ${{ !cancelled() && steps.vet.outcome != 'skipped' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/tidegate.sarif

      - name: Take the release key
        if: github.event_name == 'push'
        env:
          KEY: ${{ secrets.TIDEGATE_SIGNING_KEY }}
        run: (umask 077 && echo "$KEY" >"$TIDEGATE_HOME/keys/signing.pem")

      - name: Build from the pins
        run: |
          tidegate build . --frozen --tag app
          tidegate sbom app --format cyclonedx >"$RUNNER_TEMP/sbom.cdx.json"

      - uses: actions/upload-artifact@v4
        with:
          name: sbom
          path: ${{ runner.temp }}/sbom.cdx.json

      - name: Push and promote
        if: github.event_name == 'push'
        env:
          REGISTRY_LOGIN: ${{ secrets.REGISTRY_LOGIN }}
        run: |
          tidegate image push app "$IMAGE:$GITHUB_SHA"
          tidegate image promote app "$IMAGE:stable"
