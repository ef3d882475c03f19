# A throw-away cluster for each run. The configuration needs no guard: `destroy` watches beside
# Terraform. Keep state in a remote backend, so that a lost runner does not lose it.
#
# The job signs in as AWS_ROLE_ARN. The configuration then assumes DEPLOY_ROLE_ARN, and `destroy`
# finds that role in the plan:
#
#   provider "aws" {
#     assume_role {
#       role_arn = var.deploy_role_arn
#     }
#   }
name: Cluster tests

on: workflow_dispatch

permissions:
  contents: read
  id-token: write

# Cancelling a run would interrupt its destroy.
concurrency:
  group: cluster-tests
  cancel-in-progress: false

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    env:
      TF_VAR_deploy_role_arn: ${{ vars.DEPLOY_ROLE_ARN }}
    steps:
      - uses: actions/checkout@v5

      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false

      # CLEANUP_ZIP_URL is where you keep the linux_amd64 zip that `make package` wrote.
      - name: Install terraform-provider-cleanup
        env:
          ZIP_URL: ${{ vars.CLEANUP_ZIP_URL }}
          ZIP_SHA256: ${{ vars.CLEANUP_ZIP_SHA256 }}
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output cleanup.zip "$ZIP_URL"
          echo "$ZIP_SHA256  cleanup.zip" | sha256sum --check
          unzip -q cleanup.zip
          sudo install terraform-provider-cleanup_v* /usr/local/bin/terraform-provider-cleanup
          terraform-provider-cleanup install

      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}

      - id: init
        run: terraform init -input=false

      # The steps' own limits leave the job time to destroy.
      - run: terraform apply -input=false -auto-approve
        timeout-minutes: 35

      - run: make test
        timeout-minutes: 20

      # The first session lasts an hour, and may be nearly over.
      - if: always() && steps.init.outcome == 'success'
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
          unset-current-credentials: true

      - name: Destroy
        if: always() && steps.init.outcome == 'success'
        run: |
          terraform-provider-cleanup destroy -auto-approve \
            --forget-kubernetes --also-remove node_groups --report-path cleanup-report.json

      # Only the report. Any before-prune-*.tfstate.backup beside it holds state's secrets.
      - if: always() && steps.init.outcome == 'success'
        uses: actions/upload-artifact@v4
        with:
          name: cleanup-report-${{ github.run_attempt }}
          path: cleanup-report.json
