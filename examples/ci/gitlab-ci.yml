# Judges each merge request, and releases an image from the default branch. See docs/guides/ci.md.
# TIDEGATE_POLICY and TIDEGATE_SIGNING_KEY are variables of the type File; protect the second.

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  GIT_DEPTH: "0"
  TIDEGATE_HOME: /var/tmp/tidegate

default:
  image: debian:12-slim
  before_script:
    - apt-get update
    - apt-get install --yes --no-install-recommends ca-certificates curl git
    - curl --fail --silent --show-error --location --output /tmp/tidegate.deb "$TIDEGATE_DEB_URL"
    - echo "$TIDEGATE_DEB_SHA256  /tmp/tidegate.deb" | sha256sum --check
    - apt-get install --yes --no-install-recommends /tmp/tidegate.deb
    - install -D -m 600 "$TIDEGATE_POLICY" "$TIDEGATE_HOME/policy.toml"

trust-diff:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - git worktree add /tmp/before "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - tidegate diff /tmp/before . --format markdown >trust-diff.md
  artifacts:
    when: always
    expose_as: Change in trust
    paths: [trust-diff.md]

check:
  stage: test
  script:
    - tidegate vet . --format sarif >tidegate.sarif
    - tidegate build . --frozen
  artifacts:
    when: always
    paths: [tidegate.sarif]

release:
  stage: deploy
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # One promotion at a time.
  resource_group: release
  script:
    - install -D -m 600 "$TIDEGATE_SIGNING_KEY" "$TIDEGATE_HOME/keys/signing.pem"
    - export REGISTRY_LOGIN="$CI_REGISTRY_USER:$CI_REGISTRY_PASSWORD"
    - tidegate build . --frozen --tag app
    - tidegate sbom app --format cyclonedx >sbom.cdx.json
    - tidegate image push app "$CI_REGISTRY_IMAGE:$CI_COMMIT_SHA"
    - tidegate image promote app "$CI_REGISTRY_IMAGE:stable"
  artifacts:
    paths: [sbom.cdx.json]
    reports:
      cyclonedx: sbom.cdx.json
