# Each night, plan the removal of what the account's dead clusters left, and apply the plan once a
# reviewer approves. The plan is in the run's summary. An approval may come days later: `reap`
# removes only what the plan lists and is still proven then.
#
# Set up first:
#
# - An environment named `reap`, with required reviewers. Without them nothing waits for approval.
# - PLAN_ROLE_ARN, a role with the policy from `iam-policy --all --read-only --also-remove network`.
# - REAP_ROLE_ARN, a role with the policy from `iam-policy --all --also-remove network`. Let it
#   trust only the subject `repo:OWNER/REPOSITORY:environment:reap`, so that no job can assume it
#   unapproved.
# - VPC_TAG below: a tag that only throw-away VPCs have. A dead cluster's VPC with that tag is
#   removed whole, with its NAT gateways. Other VPCs are left alone.
#
# Keeps go in the Plan step, and the plan carries them. An `--also-remove` goes in both steps and
# in both policies.
name: Nightly reap

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  id-token: write

# CLEANUP_ZIP_URL is where you keep the linux_amd64 zip that `make package` wrote.
env:
  VPC_TAG: Env=ci
  ZIP_URL: ${{ vars.CLEANUP_ZIP_URL }}
  ZIP_SHA256: ${{ vars.CLEANUP_ZIP_SHA256 }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    outputs:
      planned: ${{ steps.plan.outputs.planned }}
    steps:
      - name: Install terraform-provider-cleanup
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output cleanup.zip "$ZIP_URL"
          echo "$ZIP_SHA256  cleanup.zip" | sha256sum --check
          unzip -q cleanup.zip
          sudo install terraform-provider-cleanup_v* /usr/local/bin/terraform-provider-cleanup

      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}

      # A region that cannot be read fails the job. If your organization denies some, name the
      # others with --region.
      - name: Plan
        id: plan
        run: |
          terraform-provider-cleanup reap --all-regions --older-than 6h \
            --vpc-tag "$VPC_TAG" --also-remove network --out reap-plan.json
          planned=$(jq '.clusters + .networks | length' reap-plan.json)
          echo "planned=$planned" >> "$GITHUB_OUTPUT"

      # GitHub waits up to 30 days for an approval.
      - uses: actions/upload-artifact@v4
        with:
          name: reap-plan
          path: reap-plan.json
          retention-days: 30
          overwrite: true

  reap:
    needs: plan
    if: needs.plan.outputs.planned != '0'
    environment: reap
    runs-on: ubuntu-24.04
    timeout-minutes: 55
    steps:
      - name: Install terraform-provider-cleanup
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output cleanup.zip "$ZIP_URL"
          echo "$ZIP_SHA256  cleanup.zip" | sha256sum --check
          unzip -q cleanup.zip
          sudo install terraform-provider-cleanup_v* /usr/local/bin/terraform-provider-cleanup

      - uses: actions/download-artifact@v4
        with:
          name: reap-plan

      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.REAP_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}

      # The session lasts an hour.
      - name: Reap
        id: reap
        run: |
          terraform-provider-cleanup reap --plan reap-plan.json \
            --vpc-tag "$VPC_TAG" --also-remove network \
            --timeout 45m --report-path reap-report.json

      - if: always() && steps.reap.outcome != 'skipped'
        uses: actions/upload-artifact@v4
        with:
          name: reap-report-${{ github.run_attempt }}
          path: reap-report.json
